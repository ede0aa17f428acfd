#pragma once

#include "pactline/core/engine.hpp"
#include "sql/changes.hpp"
#include "sql/statements.hpp"

namespace pactline::core {

/// By the name of a parameter whose value is known only in a run.
using LateValues = std::map<std::string, Value>;

/// One database during a run: its transaction, and the tables that the run knows in it.
class Workspace {
 public:
  /// `token` makes this run's staging tables its own.
  Workspace(std::unique_ptr<Connection> connection, std::string token,
            const LateValues& late_values)
      : connection_(std::move(connection)), token_(std::move(token)), late_values_(late_values) {}

  [[nodiscard]] Connection& connection() const { return *connection_; }
  [[nodiscard]] const sql::Dialect& dialect() const { return connection_->dialect(); }
  [[nodiscard]] sql::Statements statements() const { return {dialect(), catalog_}; }

  [[nodiscard]] sql::Changes changes(sql::Publication publication) const {
    return {dialect(), catalog_, std::move(publication)};
  }

  /// Looks a user's table up. Null if there is none.
  const sql::StoredTable* inspect(const ir::TableId& table);
  /// Lets queries read a native one as `table`.
  const sql::StoredTable& define(const ir::TableId& table, const sql::NativeQuery& query);
  [[nodiscard]] const sql::StoredTable& table(const ir::TableId& id) const {
    return catalog_.at(id);
  }

  /// Creates a table, and returns it under its real name.
  sql::TableDefinition create(const sql::TableDefinition& table, bool with_constraints = true);
  /// Creates one with no constraints, and returns the number of its rows.
  std::int64_t create_as(const sql::TableDefinition& table, const sql::Statement& query);
  /// Lets one query read `rows` as a staging table.
  void attach(const sql::TableDefinition& table, BatchReader& rows);
  /// For a table that was just filled with that many rows, and that queries will read.
  void gather_statistics(const ir::TableId& table, std::int64_t rows) const;
  /// Gives a table the columns and the indexes that it lacks.
  void complete(const sql::TableDefinition& table);
  [[nodiscard]] bool is_complete(const sql::TableDefinition& table) const;
  /// Creates that of a table, if it is missing.
  void require_schema(const ir::TableId& table);
  /// Makes queries of `stage` read `table`.
  void stand_in(const ir::TableId& stage, const ir::TableId& table) {
    catalog_[stage] = catalog_.at(table);
  }
  /// A name for a staging table that the plan does not have, in the schema of one that it has.
  ir::TableId new_stage(ir::TableId beside) {
    beside.stage = ++last_stage_;
    return beside;
  }
  /// Fills a new table with `rows`, which may read `stage`, and has it stand in for that. Returns
  /// their number.
  std::int64_t restage(const sql::TableDefinition& stage, const ir::RelPtr& rows);
  std::int64_t restage(const sql::TableDefinition& stage, const sql::Statement& rows);
  /// Makes what is written to a sink follow the spellings of the values that it holds, or returns
  /// the columns for which it cannot.
  Names adopt_spellings(const sql::TableDefinition& sink);
  void drop_stages();

  [[nodiscard]] sql::CommitScope commit_scope() const {
    return dialect().capabilities().commit_scope;
  }
  /// The statements that `work` executes. They do not run.
  std::vector<sql::Statement> collect(const std::function<void()>& work);

  std::int64_t execute(const sql::Statement& statement) const;
  /// Fills an empty table, and returns the number of its rows.
  std::int64_t fill(const ir::TableId& table, const sql::Statement& insert) const;
  [[nodiscard]] std::unique_ptr<BatchReader> read(const ir::RelPtr& query) const {
    return connection_->query(with_late_values(statements().select(query)));
  }
  /// For small results only.
  [[nodiscard]] std::vector<Row> fetch(const ir::RelPtr& query) const {
    return read_all(*read(query));
  }
  /// The one number that a query gives.
  [[nodiscard]] std::int64_t count(const sql::Statement& query) const;
  [[nodiscard]] std::int64_t count_rows(const ir::TableId& table) const;
  [[nodiscard]] std::int64_t count_rows(const ir::RelPtr& rows) const;
  [[nodiscard]] bool has_rows(const ir::TableId& table) const;

 private:
  /// Makes a new table known, under its real name, and creates its schema.
  sql::TableDefinition enter(const sql::TableDefinition& table);
  template <class Rows>
  std::int64_t fill_in_place_of(sql::TableDefinition stage, const Rows& rows);
  std::int64_t execute_creation(const sql::TableDefinition& real,
                                const sql::Statement& statement) const;
  [[nodiscard]] sql::Statement with_late_values(sql::Statement statement) const;

  std::unique_ptr<Connection> connection_;
  std::string token_;
  const LateValues& late_values_;
  sql::Catalog catalog_;
  std::vector<std::pair<ir::TableId, sql::StoredTable>> stages_;
  int last_stage_ = 1'000'000;  // Past the numbers of the plan's own.
  std::set<ir::TableId> schemas_;
  std::vector<sql::Statement>* collected_ = nullptr;
};

}  // namespace pactline::core
