#pragma once

#include <set>

#include "base/temp_folder.hpp"
#include "engines/duckdb/file_claim.hpp"
#include "engines/duckdb/vectors.hpp"
#include "pactline/core/engine.hpp"

namespace pactline::core::duckdb {

/// An open database and one connection to it, which throws.
class Session {
 public:
  /// An address with no file gives a database in memory, which spills to a private folder.
  Session(const Address& address, const Terms& terms);

  [[nodiscard]] duckdb_connection get() const { return connection_.get(); }

  std::int64_t execute(const sql::Statement& statement);
  std::unique_ptr<BatchReader> query(const sql::Statement& statement);
  void rollback();

  /// One query, with text parameters and `width` text results.
  std::vector<Names> rows(const std::string& text, const Names& parameters, std::size_t width);

 private:
  using Prepared = Owned<duckdb_prepared_statement, duckdb_destroy_prepare>;

  void open(const Address& address, duckdb_config config, const Terms& terms);
  Prepared prepare(const sql::Statement& statement);

  std::optional<FileClaim> claim_;
  std::optional<TempFolder> spill_;
  Owned<duckdb_database, duckdb_close> database_;
  Owned<duckdb_connection, duckdb_disconnect> connection_;
  std::set<std::string> registered_;
};

[[noreturn]] void raise(duckdb_error_type type, std::string_view message);

}  // namespace pactline::core::duckdb
