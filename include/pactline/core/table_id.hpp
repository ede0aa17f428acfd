#pragma once

#include <compare>
#include <string>

namespace pactline::core::ir {

/// A user's table, or one of a run's staging tables, whose name is settled when the run starts.
struct TableId {
  std::string schema;  // Empty for the default one.
  std::string name;
  int stage = 0;  // From 1 for a staging table.

  auto operator<=>(const TableId&) const = default;
};

}  // namespace pactline::core::ir
