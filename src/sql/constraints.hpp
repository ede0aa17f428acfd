#pragma once

#include "ir/rel.hpp"
#include "pactline/core/dialect.hpp"

namespace pactline::core::sql {

struct CheckConstraint {
  ir::ExprPtr condition;  // One of the table's.
  std::string clause;
};

/// A table's CHECK constraints. A condition is left out unless it means the same to
/// every client of the database.
std::vector<CheckConstraint> check_constraints(const TableDefinition& table,
                                               const Dialect& dialect);

}  // namespace pactline::core::sql
