#pragma once

#include "sql/dialect.hpp"

namespace pactline::sql {

/// The clauses of a table's CHECK constraints. A condition is left out unless it means the same to
/// every client of the database.
Names check_clauses(const TableDefinition& table, const Dialect& dialect);

}  // namespace pactline::sql
