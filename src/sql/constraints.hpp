#pragma once

#include "sql/dialect.hpp"

namespace pactline::sql {

struct CheckConstraint {
  ir::ExprPtr condition;  // One of the table's.
  std::string clause;
};

/// A table's CHECK constraints. A condition is left out unless it means the same to
/// every client of the database.
std::vector<CheckConstraint> check_constraints(const TableDefinition& table,
                                               const Dialect& dialect);

}  // namespace pactline::sql
