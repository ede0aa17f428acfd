#pragma once

#include "engines/duckdb/session.hpp"

namespace pactline::duckdb {

std::optional<sql::StoredTable> describe_table(Session& session, const ir::TableId& id);

/// `query` may also be just the name of a table.
std::vector<sql::StoredColumn> describe_query(Session& session, sql::Statement query,
                                              bool may_collate);

}  // namespace pactline::duckdb
