#pragma once

#include <sqlite3.h>

#include <optional>
#include <string>

#include "pactline/core/value.hpp"

/// A value has two forms in SQLite.
///
/// Stored, it is what other clients expect: a number, ISO text, or 0 and 1.
///
/// In a query it is the same, but for two things. A decimal or an interval is a blob that sorts as
/// its value does, so that SQLite's own comparisons, grouping and sorting are exact. NaN, which
/// SQLite would turn into null, is the text `NaN`, which sorts above every number as PostgreSQL's
/// does.
namespace pactline::core::sqlite {

/// A value in one of SQLite's storage classes.
struct Native {
  Cell cell;  // Null, an integer, a double or bytes.
  bool is_blob = false;
};

Native native_of(sqlite3_value* value);
void set_result(sqlite3_context* context, const Native& value);
/// `lifetime` says whether SQLite must copy the bytes.
int bind(sqlite3_stmt* statement, int position, const Native& value,
         sqlite3_destructor_type lifetime);

Native to_query_form(const Cell& cell, Kind kind, std::string& scratch);
Cell from_query_form(const Native& value, Kind kind);

/// A decimal with more digits than a NUMERIC column keeps.
struct InexactDecimal : ValueError {
  using ValueError::ValueError;
};

/// Throws ValueError if SQLite would change the value.
Native to_stored_form(const Cell& cell, Kind kind, DecimalStorage decimals, std::string& scratch);
/// Nothing if what some client stored is not exactly a value of the type.
std::optional<Cell> from_stored_form(const Native& value, const Type& type, std::string& scratch);

}  // namespace pactline::core::sqlite
