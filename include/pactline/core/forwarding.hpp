#pragma once

#include "pactline/core/engine.hpp"

namespace pactline::core {

/// Passes every call on to another connection. A subclass changes the calls that it cares about.
class ForwardingConnection : public Connection {
 public:
  explicit ForwardingConnection(std::shared_ptr<Connection> inner) : inner_(std::move(inner)) {}

  [[nodiscard]] const sql::Dialect& dialect() const override { return inner_->dialect(); }
  [[nodiscard]] std::string version() const override { return inner_->version(); }
  [[nodiscard]] std::string backend_id() const override { return inner_->backend_id(); }
  void cancel() override { inner_->cancel(); }
  void expect_reads(std::span<const SourceRead> sources) override { next().expect_reads(sources); }
  void finish_reading() override { next().finish_reading(); }
  void begin(std::span<const ir::TableId> sinks) override { next().begin(sinks); }
  std::optional<sql::StoredTable> describe(const ir::TableId& table) override {
    return next().describe(table);
  }
  std::vector<sql::StoredColumn> describe(const sql::Statement& query) override {
    return next().describe(query);
  }
  sql::Guarantees guarantees(const sql::StoredTable& table) override {
    return next().guarantees(table);
  }
  ir::TableId qualify(const ir::TableId& table) override { return next().qualify(table); }
  bool has_schema(const ir::TableId& table) override { return next().has_schema(table); }
  ir::TableId claim_stage(const ir::TableId& proposed) override {
    return next().claim_stage(proposed);
  }
  std::int64_t execute(const sql::Statement& statement) override {
    return next().execute(statement);
  }
  std::unique_ptr<BatchReader> query(const sql::Statement& statement) override {
    return next().query(statement);
  }
  std::int64_t load(const sql::TableDefinition& table, BatchReader& rows) override {
    return next().load(table, rows);
  }
  void attach(const sql::TableDefinition& table, BatchReader& rows) override {
    next().attach(table, rows);
  }
  Names obstacles_to_swap(const ir::TableId& table) override {
    return next().obstacles_to_swap(table);
  }
  void swap_table(const ir::TableId& table, const TableFiller& fill) override {
    next().swap_table(table, fill);
  }
  std::string mark_snapshot(const sql::StoredTable& table) override {
    return next().mark_snapshot(table);
  }
  std::int64_t first_version_after(const sql::StoredTable& table,
                                   const std::string& mark) override {
    return next().first_version_after(table, mark);
  }
  Names advance_sequences(const ir::TableId& table, const Names& columns) override {
    return next().advance_sequences(table, columns);
  }
  bool with_lock(std::int64_t key, const std::function<void()>& work) override {
    return next().with_lock(key, work);
  }
  std::string explain(const sql::Statement& statement, bool analyze) override {
    return next().explain(statement, analyze);
  }
  void read_only(const std::function<void()>& work) override { next().read_only(work); }
  void check_deferred() override { next().check_deferred(); }
  void commit() override { next().commit(); }
  void commit_all(std::span<const sql::Statement> statements) override {
    next().commit_all(statements);
  }
  std::string bookmark(const ir::TableId& table) override { return next().bookmark(table); }
  std::optional<bool> has_landed(const ir::TableId& table, const std::string& bookmark,
                                 std::optional<std::int64_t> appended) override {
    return next().has_landed(table, bookmark, appended);
  }
  void rollback() override { inner_->rollback(); }

 protected:
  /// Asked once for each call that reaches the database.
  virtual Connection& next() { return *inner_; }

 private:
  std::shared_ptr<Connection> inner_;
};

}  // namespace pactline::core
