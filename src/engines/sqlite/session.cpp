#include "engines/sqlite/session.hpp"

#include <algorithm>
#include <limits>

#include "engines/sqlite/functions.hpp"
#include "engines/sqlite/values.hpp"

namespace pactline::sqlite {

void raise(int result, const std::string& message) {
  const int primary = result & 0xFF;
  const auto cause = primary == SQLITE_CONSTRAINT || primary == value_error ? Cause::data
                     : primary == SQLITE_BUSY                               ? Cause::lock
                                                                            : Cause::other;
  if (result == inexact_decimal_error) {
    throw Error(Diagnostic{.code = code::inexact_decimal,
                           .message = message,
                           .hint = "set `decimals: text` on the asset, or round the value",
                           .dialect = "sqlite"});
  }
  throw EngineError(cause, "sqlite", message, std::to_string(result));
}

Session::Session(const Address& address, Intent intent, const Limits& limits) {
  // Even a reader opens the file for writing where it may, to undo what a killed writer left.
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
                    (intent == Intent::write ? SQLITE_OPEN_CREATE : 0);
  sqlite3* database = nullptr;
  int result = sqlite3_open_v2(address.file.c_str(), &database, flags, nullptr);
  database_.reset(database);
  if (result == SQLITE_OK) {
    sqlite3_extended_result_codes(database, 1);
    sqlite3_busy_timeout(database,
                         static_cast<int>(std::min<std::int64_t>(limits.lock_timeout.count(),
                                                                 std::numeric_limits<int>::max())));
    result =
        sqlite3_exec(database, "SELECT count(*) FROM sqlite_master", nullptr, nullptr, nullptr);
  }
  if ((result & 0xFF) == SQLITE_BUSY) check(result);
  if (result != SQLITE_OK)
    fail_to_connect(address, sqlite3_errmsg(database),
                    "check the path, and that it is a SQLite file");
  if (rows("PRAGMA encoding", {})[0][0] != "UTF-8") {
    fail_to_connect(address, "its text is UTF-16, which sorts in another order",
                    "dump it, and restore it into a new file");
  }
  run({"PRAGMA foreign_keys = ON"});
  run({"PRAGMA cache_size = -16000"});
  if (intent == Intent::read) run({"PRAGMA query_only = ON"});
  register_functions(database);
}

Prepared Session::prepare(const sql::Statement& statement) const {
  sqlite3_stmt* made = nullptr;
  check(sqlite3_prepare_v2(get(), statement.text.c_str(), -1, &made, nullptr));
  Prepared prepared(made);
  std::string scratch;
  for (int position = 0; const auto& parameter : statement.parameters) {
    if (++position > sqlite3_bind_parameter_count(made)) break;
    check(bind(made, position, to_query_form(view(*parameter.value), parameter.type.kind, scratch),
               SQLITE_TRANSIENT));
  }
  return prepared;
}

bool Session::step(const Prepared& statement) const {
  const int result = sqlite3_step(statement.get());
  if (result != SQLITE_ROW && result != SQLITE_DONE) check(result);
  return result == SQLITE_ROW;
}

void Session::run(const sql::Statement& statement) const {
  for (const auto prepared = prepare(statement); step(prepared);) {
  }
}

std::vector<Names> Session::rows(const std::string& query, const Names& parameters) const {
  const auto bound = map_to_vector(
      parameters, [](const auto& value) { return sql::BoundParameter{"", Kind::string, value}; });
  std::vector<Names> table;
  for (const auto prepared = prepare({query, bound}); step(prepared);) {
    auto& row = table.emplace_back();
    for (int at = 0; at < sqlite3_column_count(prepared.get()); ++at) {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(prepared.get(), at));
      row.emplace_back(text != nullptr ? text : "");
    }
  }
  return table;
}

void Session::check(int result) const {
  if (result != SQLITE_OK) raise(result, sqlite3_errmsg(get()));
}

}  // namespace pactline::sqlite
