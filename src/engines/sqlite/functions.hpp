#pragma once

#include <sqlite3.h>

namespace pactline::sqlite {

/// The result codes with which the functions fail.
constexpr int value_error = SQLITE_MISMATCH;
constexpr int inexact_decimal_error = SQLITE_CONSTRAINT_FUNCTION;

/// Registers the `pl_` functions that the dialect's SQL calls. No schema ever refers to them.
void register_functions(sqlite3* database);

}  // namespace pactline::sqlite
