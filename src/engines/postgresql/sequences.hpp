#pragma once

#include "engines/postgresql/session.hpp"

namespace pactline::core::postgresql {

/// Moves the sequences that fill these columns past the values in the table. Returns the names of
/// those that this user may not look at.
Names advance_sequences(Session& session, const sql::Dialect& dialect, const ir::TableId& table,
                        const Names& columns);

}  // namespace pactline::core::postgresql
