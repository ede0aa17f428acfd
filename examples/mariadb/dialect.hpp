#pragma once

#include <pactline/sdk.hpp>

namespace mariadb {

using namespace pactline::core;

/// It compares by code point, and counts trailing spaces.
constexpr std::string_view exact_collation = "utf8mb4_nopad_bin";
/// The comment of a DATETIME column that holds instants.
constexpr std::string_view utc_mark = "UTC";

/// For a session with the modes that session.cpp sets.
const sql::Dialect& dialect();

/// CAST to the nearest that MariaDB has to a type.
sql::Sql cast_to(const sql::Sql& value, const Type& type);
/// A value as the server reads it.
std::string input_text(const Cell& value, Kind kind);

void add_functions(sql::Spellings& spellings);

}  // namespace mariadb
