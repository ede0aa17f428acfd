#pragma once

#include <memory>

#include "pactline/core/dialect.hpp"

namespace pactline::core::postgresql {

/// `case_collation` is a quoted collation with Unicode's simple case mapping. If it is empty,
/// `lower` and `upper` are not claimed.
std::unique_ptr<sql::Dialect> make_dialect(const std::string& case_collation = "pg_c_utf8");

/// PostgreSQL's text for a value, as a parameter or inside a literal.
std::string input_text(const Value& value, const Type& type);

std::string type_name(const Type& type);
sql::Sql string_literal(std::string_view text);
/// `text` under the collation that compares by code point.
sql::Sql by_code_point(const sql::Sql& text);

}  // namespace pactline::core::postgresql
