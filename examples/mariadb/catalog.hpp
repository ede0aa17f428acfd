#pragma once

#include "session.hpp"

namespace mariadb {

/// The table's schema must be filled in. Throws for a sink that a rollback would not undo.
std::optional<sql::StoredTable> describe_table(Session& session, const ir::TableId& table,
                                               bool is_sink);

std::vector<sql::StoredColumn> describe_query(Session& session, const std::string& query);

}  // namespace mariadb
