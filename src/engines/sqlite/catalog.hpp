#pragma once

#include "engines/sqlite/session.hpp"

namespace pactline::sqlite {

std::optional<sql::StoredTable> describe_table(const Session& session, const std::string& name);

}  // namespace pactline::sqlite
