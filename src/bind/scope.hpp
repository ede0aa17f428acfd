#pragma once

#include <string>
#include <vector>

#include "ir/rel.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core {

/// The columns that the expressions of one SELECT can name.
class Scope {
 public:
  struct Entry {
    std::string table;  // Empty for the merged column of a USING.
    std::string name;
    ir::Column column;
    bool needs_table = false;  // A USING has hidden it from `*` and from bare names.
    ir::ColumnSet table_key;   // Empty if the table has none.
    bool is_synonym = false;   // Another name for a column, which `*` leaves out.
    bool marks_row = false;    // It is null only where an outer join found no row.
    bool is_padded = false;    // One may have found none.
  };

  Scope() = default;
  Scope(const std::string& table, const ir::Columns& columns, const Names& key = {});

  /// Adds another side's entries. Two tables cannot share a name.
  void append(const Scope& other, const Span& span);
  /// After an outer join, which may pad these rows with nulls.
  void pad(const ir::Rel& rows);

  /// `table` may be empty.
  [[nodiscard]] const Entry& resolve(const std::string& table, const std::string& name,
                                     const Span& span) const;
  /// Whether the table, or else the bare name, is one of this scope's and not an outer query's.
  [[nodiscard]] bool knows(const std::string& table, const std::string& name) const;
  /// The columns of `*` or `table.*`.
  [[nodiscard]] std::vector<Entry> expand(const std::string& table, const Span& span) const;
  [[nodiscard]] const Entry* find(ir::ColumnId id) const;

  std::vector<Entry> entries;
  /// PostgreSQL would hand a table's rows on in an order that no column tells.
  bool has_sorted_table = false;
  std::vector<ir::SortKey> position_order;

 private:
  [[nodiscard]] Names tables() const;
};

}  // namespace pactline::core
