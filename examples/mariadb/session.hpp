#pragma once

#include <mysql.h>

#include "dialect.hpp"

namespace mariadb {

/// The parts of `mariadb://user:password@host:port/database`.
struct Server {
  /// Throws if the URL has another form.
  explicit Server(const Resource& resource);

  std::string user;
  Secret password;
  std::string host;
  unsigned port = 3306;
  std::string database;
};

template <auto Close>
struct Closer {
  template <class T>
  void operator()(T* handle) const {
    Close(handle);
  }
};

using Result = std::unique_ptr<MYSQL_RES, Closer<mysql_free_result>>;

/// A value to bind.
struct Argument {
  std::optional<std::string> text;
  bool is_binary = false;
};

/// One connection of the client library, which throws.
class Session {
 public:
  explicit Session(const Address& address);

  [[nodiscard]] MYSQL* get() const { return connection_.get(); }

  /// Gives its rows as they come. Null if it is not a query.
  Result send(const sql::Statement& statement);
  /// For a statement with `?`, that gives no rows.
  void run_bound(const std::string& text, std::span<const Argument> arguments);
  /// A small result, with an empty text for null. Parameters are `@p1`, `@p2` and so on.
  std::vector<Names> rows(const std::string& text, const Names& parameters = {});
  /// The columns of a query that is only prepared.
  void each_column(const std::string& query, const std::function<void(const MYSQL_FIELD&)>& visit);

  /// MariaDB only warns of many a value that it has cut or rounded.
  void refuse_warnings();
  /// Throws the last error, if there is one.
  void check() const;

 private:
  using Prepared = std::unique_ptr<MYSQL_STMT, Closer<mysql_stmt_close>>;

  Prepared prepare(const std::string& text);

  std::unique_ptr<MYSQL, Closer<mysql_close>> connection_;
};

Argument argument_of(const Cell& value, Kind kind);

}  // namespace mariadb
