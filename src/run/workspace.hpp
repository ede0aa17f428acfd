#pragma once

#include "driver/engine.hpp"
#include "sql/statements.hpp"

namespace pactline {

/// One database during a run: its transaction, and the tables that the run knows in it.
class Workspace {
 public:
  /// `token` makes this run's staging tables its own.
  Workspace(std::unique_ptr<Connection> connection, std::string token)
      : connection_(std::move(connection)), token_(std::move(token)) {}

  [[nodiscard]] Connection& connection() const { return *connection_; }
  [[nodiscard]] const sql::Dialect& dialect() const { return connection_->dialect(); }
  [[nodiscard]] sql::Statements statements() const { return {dialect(), catalog_}; }

  /// Looks a user's table up. Null if there is none.
  const sql::StoredTable* inspect(const ir::TableId& table);
  /// Lets queries read a native one as `table`.
  const sql::StoredTable& define(const ir::TableId& table, const sql::NativeQuery& query);
  [[nodiscard]] const sql::StoredTable& table(const ir::TableId& id) const {
    return catalog_.at(id);
  }

  /// Creates a table, and returns it under its real name.
  sql::TableDefinition create(const sql::TableDefinition& table, bool with_keys = true);
  /// Makes queries of `stage` read `table`.
  void stand_in(const ir::TableId& stage, const ir::TableId& table) {
    catalog_[stage] = catalog_.at(table);
  }
  void drop_stages();

  std::int64_t execute(const sql::Statement& statement) const {
    return connection_->execute(statement);
  }
  /// For small results only.
  [[nodiscard]] std::vector<Row> fetch(const ir::RelPtr& query) const {
    return fetch(statements().select(query));
  }
  [[nodiscard]] std::vector<Row> fetch(const sql::Statement& query) const {
    return read_all(*connection_->query(query));
  }

 private:
  std::unique_ptr<Connection> connection_;
  std::string token_;
  sql::Catalog catalog_;
  std::vector<ir::TableId> stages_;
  std::set<std::string> schemas_;
};

}  // namespace pactline
