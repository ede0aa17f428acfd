#pragma once

#include "run/ledger.hpp"

namespace pactline::core {

/// Where each sink stands under its cursor, through one attempt.
class Cursors {
 public:
  struct Position {
    Value value;               // Null before the first row.
    std::int64_t invalid = 0;  // Rows that have been dropped, and are read again from here.
  };

  explicit Cursors(const Plan& plan) : plan_(plan) {}

  /// Takes a sink's stored cursor. Throws if it was stored for other rows. May give a warning.
  std::optional<Diagnostic> resume(const Write& write, const Ledger::StoredCursor& stored);
  void start_over(const Write& write) { positions_[&write] = {}; }

  /// The least value that the extract must read, for the sink that is furthest behind.
  [[nodiscard]] Value start_of(const Cursor& cursor) const;
  /// Moves the sinks of an extract up to the greatest value that it has read.
  void advance(const std::string& extract, const Value& newest);
  /// How many of the extract's invalid rows an earlier run has counted.
  [[nodiscard]] std::int64_t known_invalid(const std::string& extract) const;
  void set_known_invalid(const std::string& extract, std::int64_t rows);
  [[nodiscard]] const Position& position_of(const Write& write) const {
    return positions_.at(&write);
  }

 private:
  [[nodiscard]] const Cursor& cursor_of(const Write& write) const {
    return plan_.cursors[*write.cursor];
  }

  const Plan& plan_;
  std::map<const Write*, Position> positions_;
};

}  // namespace pactline::core
