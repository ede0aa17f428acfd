#pragma once

#include "plan/plan.hpp"

/// Compares the tables that a run finds with the contracts.
namespace pactline::core {

/// Reports missing columns and other kinds of type. Returns the check, less the rules of type that
/// the table's own types guarantee.
Check match_source(const ReadTable& source, const sql::StoredTable& stored,
                   const sql::Dialect& dialect, Diagnostics& mistakes);

/// Reports each reason why the table cannot take the rows. Returns the check, with a rule for each
/// column that is narrower than the contract's.
Check match_sink(const Write& write, const sql::StoredTable& stored, const sql::Dialect& dialect,
                 Diagnostics& mistakes);

}  // namespace pactline::core
