#pragma once

#include "run/ledger.hpp"

namespace pactline {

/// Where each sink stands under its cursor, through one attempt.
class Cursors {
 public:
  explicit Cursors(const Plan& plan) : plan_(plan) {}

  /// Takes a sink's stored cursor. Throws if it was stored for other rows. May give a warning.
  std::optional<Diagnostic> resume(const Write& write, const Ledger::StoredCursor& stored);
  void start_over(const Write& write) { positions_[&write] = Null{}; }

  /// The least value that the extract must read, for the sink that is furthest behind.
  [[nodiscard]] Value start_of(const Cursor& cursor) const;
  /// Moves the sinks of an extract up to the greatest value that it has read.
  void advance(const std::string& extract, const Value& newest);
  [[nodiscard]] const Value& position_of(const Write& write) const { return positions_.at(&write); }

 private:
  [[nodiscard]] const Cursor& cursor_of(const Write& write) const {
    return plan_.cursors[*write.cursor];
  }

  const Plan& plan_;
  std::map<const Write*, Value> positions_;  // Null before the first row.
};

}  // namespace pactline
