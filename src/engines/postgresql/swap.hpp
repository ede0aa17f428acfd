#pragma once

#include "engines/postgresql/session.hpp"

namespace pactline::core::postgresql {

Names obstacles_to_swap(Session& session, const std::string& quoted_name);

/// Builds a twin of the table beside it, and only then takes the lock that stops readers.
void swap_table(Session& session, const sql::Dialect& dialect, const ir::TableId& table,
                const TableFiller& fill);

}  // namespace pactline::core::postgresql
