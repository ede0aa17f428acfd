#pragma once

#include "engines/duckdb/session.hpp"

namespace pactline::duckdb {

std::optional<sql::StoredTable> describe_table(Session& session, const ir::TableId& id);

}  // namespace pactline::duckdb
