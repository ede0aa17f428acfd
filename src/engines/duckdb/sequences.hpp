#pragma once

#include "engines/duckdb/session.hpp"

namespace pactline::core::duckdb {

/// Moves the sequences that fill these columns past the values in the table.
void advance_sequences(Session& session, const sql::Dialect& dialect, const ir::TableId& table,
                       const Names& columns);

}  // namespace pactline::core::duckdb
