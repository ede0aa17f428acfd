#pragma once

#include "pactline/core/temporal.hpp"
#include "run/ledger.hpp"

namespace pactline::core {

/// Ends an attempt whose source has nothing at or past a stored cursor any more, as when it has
/// been recreated. The next attempt must read it from the beginning.
struct SourceWentBack {
  Diagnostic note;
};

/// Where each sink stands under its cursor, through one attempt.
class Cursors {
 public:
  struct Position {
    Value value;               // Null before the first row.
    std::int64_t invalid = 0;  // Rows that have been dropped, and are read again from here.
    std::string mark;          // Of the snapshot that it has read, if its source has versions.
  };

  explicit Cursors(const Plan& plan) : plan_(plan) {}

  /// Takes a sink's stored cursor. It gives an error if that was stored for other rows, and may
  /// warn.
  std::optional<Diagnostic> resume(const Write& write, const Ledger::StoredCursor& stored);
  void start_over(const Write& write) { positions_[&write] = {}; }

  /// Gives the values of a cursor's parameters: where the extract must start, for the sink that is
  /// furthest behind. `source` is the database that it reads, if the cursor has versions there.
  [[nodiscard]] LateValues start_of(const Cursor& cursor, const Workspace* source) const;
  /// Moves the sinks of an extract up to what it has read. `found` is the row of its FindNewest.
  void advance(const Cursor& cursor, const Row& found, const std::string& mark);
  /// How many of the extract's invalid rows an earlier run has counted.
  [[nodiscard]] std::int64_t known_invalid(const std::string& extract) const;
  void set_known_invalid(const std::string& extract, std::int64_t rows);
  [[nodiscard]] const Position& position_of(const Write& write) const {
    return positions_.at(&write);
  }
  /// Where a sink stood before this run. Null if it starts over.
  [[nodiscard]] Value origin_of(const Write& write) const {
    return origins_.contains(&write) ? origins_.at(&write) : Value();
  }

 private:
  [[nodiscard]] const Cursor& cursor_of(const Write& write) const {
    return plan_.cursors[*write.cursor];
  }
  [[nodiscard]] Value least_position(const Cursor& cursor) const;

  const Plan& plan_;
  std::int64_t now_ = clock_time();
  std::map<const Write*, Position> positions_;
  std::map<const Write*, Value> origins_;
};

}  // namespace pactline::core
