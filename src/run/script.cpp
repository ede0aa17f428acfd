#include "run/script.hpp"

#include <utility>

#include "run/attempt.hpp"
#include "run/runner.hpp"

namespace pactline {
namespace {

/// Gives one row that reports no fault: counts of zero, and a verdict of true.
class Passing final : public BatchReader {
 public:
  explicit Passing(const Fields& fields) : row_(Batch(fields)) {
    for (auto& column : row_->columns)
      column.append(column.type().kind == Kind::boolean ? Cell(true) : Cell(std::int64_t{0}));
  }
  std::optional<Batch> next() override { return std::exchange(row_, std::nullopt); }

 private:
  std::optional<Batch> row_;
};

class NoFile final : public FileReader {
 public:
  std::optional<Batch> next() override { return std::nullopt; }
  [[nodiscard]] const Violations& unreadable() const override { return none_; }
  [[nodiscard]] std::vector<Diagnostic> notes() const override { return {}; }
  [[nodiscard]] double progress() const override { return 1; }

 private:
  Violations none_;
};

struct Notes final : Observer {
  void on_task(const std::string& started, double /*done*/) override { activity = started; }

  std::string activity;
  std::vector<ScriptEntry> entries;
};

class NoteTaker final : public Connection {
 public:
  NoteTaker(const Plan& plan, DatabaseId id, bool sinks_exist, Notes& notes)
      : id_(id), dialect_(plan.databases[id].engine->dialect()), notes_(notes) {
    for (const auto& write : plan.writes) {
      if (write.fill.to == id && sinks_exist && write.mode != WriteMode::fail)
        tables_[write.target.id] = write.target;
    }
    for (const auto& source : plan.sources) {
      const auto* read = std::get_if<ReadTable>(&source);
      if (read == nullptr || read->check.database != id) continue;
      auto& table = tables_[read->table];
      table.id = read->table;
      table.fields.append_range(ir::fields_of(read->check.rows->columns));
    }
  }

  [[nodiscard]] const sql::Dialect& dialect() const override { return dialect_; }

  void begin(std::span<const ir::TableId> sinks) override {
    const auto names = map_to_vector(
        sinks, [&](const auto& sink) { return printable(dialect_.table_name(sink)); });
    execute({"BEGIN"});
    if (!sinks.empty()) execute({"-- Lock against other runs: " + join(names, ", ")});
  }

  std::optional<sql::StoredTable> describe(const ir::TableId& table) override {
    return tables_.contains(table) ? std::optional(dialect_.as_stored(tables_.at(table)))
                                   : std::nullopt;
  }
  bool has_schema(const std::string& /*schema*/) override { return true; }

  std::int64_t execute(const sql::Statement& statement) override {
    notes_.entries.push_back({notes_.activity, id_, statement});
    return 0;
  }
  std::unique_ptr<BatchReader> query(const sql::Statement& statement) override {
    execute(statement);
    return std::make_unique<Passing>(statement.result);
  }
  std::int64_t load(const sql::TableDefinition& table, BatchReader& /*rows*/) override {
    return execute({"-- Stream the rows into " + printable(dialect_.table_name(table.id))});
  }

  void check_deferred() override {}
  void commit() override { execute({"COMMIT"}); }

 private:
  DatabaseId id_;
  const sql::Dialect& dialect_;
  Notes& notes_;
  std::map<ir::TableId, sql::TableDefinition> tables_;
};

}  // namespace

std::vector<ScriptEntry> compile_script(const Plan& plan, bool sinks_exist) {
  Notes notes;
  const World world{.connect =
                        [&](const Database& database) {
                          return std::make_unique<NoteTaker>(
                              plan, &database - plan.databases.data(), sinks_exist, notes);
                        },
                    .open = [](const ReadFile&) { return std::make_unique<NoFile>(); },
                    .token = "run"};
  auto report = blank_report(plan);
  Attempt attempt(plan, world, notes, report);
  attempt.prepare();
  attempt.commit();
  return std::move(notes.entries);
}

}  // namespace pactline
