#include "run/explain.hpp"

#include "run/attempt.hpp"
#include "run/runner.hpp"
#include "run/stand_ins.hpp"

namespace pactline {
namespace {

std::string hide_literals(std::string_view plan) {
  std::string hidden;
  bool is_literal = false;
  for (const auto part : split(plan, "'")) {
    hidden += is_literal ? "'…'" : part;
    is_literal = !is_literal;
  }
  return replace_all(hidden, "…''…", "…");  // A doubled quote is part of one literal.
}

/// Engines print a parameter's value in their plans, where it must not show. They also print
/// what they computed from it, so no literal is safe.
std::string hide_parameters(std::string plan, const sql::Statement& statement) {
  bool has_text = false;
  for (const auto& parameter : statement.parameters) {
    const Kind kind = parameter.type.kind;
    has_text = has_text || kind == Kind::string || kind == Kind::json || kind == Kind::array;
    if (kind != Kind::string || is_null(*parameter.value)) continue;
    plan = replace_all(plan, enclose(std::get<std::string>(*parameter.value), '\''),
                       ":" + parameter.name);
  }
  return has_text ? hide_literals(plan) : plan;
}

/// Explains each statement that computes rows, and passes the others on.
class Explainer final : public Connection {
 public:
  Explainer(std::unique_ptr<Connection> real, bool analyze, std::function<void(std::string)> keep)
      : real_(std::move(real)), analyze_(analyze), keep_(std::move(keep)) {}

  [[nodiscard]] const sql::Dialect& dialect() const override { return real_->dialect(); }
  void begin(std::span<const ir::TableId> sinks) override { real_->begin(sinks); }
  std::optional<sql::StoredTable> describe(const ir::TableId& table) override {
    return real_->describe(table);
  }
  std::vector<sql::StoredColumn> describe(const sql::Statement& query) override {
    return real_->describe(query);
  }
  bool has_schema(const std::string& schema) override { return real_->has_schema(schema); }
  void read_only(const std::function<void()>& work) override { real_->read_only(work); }
  void check_deferred() override {}
  void commit() override {}

  std::string explain(const sql::Statement& statement, bool analyze) override {
    return hide_parameters(real_->explain(statement, analyze), statement);
  }

  std::int64_t execute(const sql::Statement& statement) override {
    if (!statement.has_plan) return real_->execute(statement);
    keep_(explain(statement, analyze_));  // With ANALYZE, this is what fills the table.
    return 0;
  }

  std::unique_ptr<BatchReader> query(const sql::Statement& statement) override {
    keep_(explain(statement, analyze_));
    if (analyze_) return real_->query(statement);
    return std::make_unique<Passing>(statement.result);
  }

  std::int64_t load(const sql::TableDefinition& table, BatchReader& rows) override {
    return analyze_ ? real_->load(table, rows) : 0;
  }

 private:
  std::unique_ptr<Connection> real_;
  bool analyze_;
  std::function<void(std::string)> keep_;
};

}  // namespace

std::vector<EnginePlan> explain_plan(const Plan& plan, bool analyze) {
  if (!plan.unset.empty()) throw Error(plan.unset);
  TaskTracker tracker;
  std::vector<EnginePlan> found;
  auto report = blank_report(plan);
  auto world = real_world(plan, report.run_id, default_local_memory(plan));
  world.connect = [&, connect = world.connect](const Database& database) {
    const auto keep = [&](std::string text) {
      found.emplace_back(tracker.activity, &database - plan.databases.data(), std::move(text));
    };
    return std::make_unique<Explainer>(connect(database), analyze, keep);
  };
  if (!analyze) world.open = [](const ReadFile&) { return std::make_unique<NoFile>(); };
  Attempt(plan, world, tracker, report).prepare();
  return found;
}

}  // namespace pactline
