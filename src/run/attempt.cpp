#include "run/attempt.hpp"

#include <algorithm>
#include <numeric>

#include "base/format.hpp"
#include "base/overloaded.hpp"
#include "plan/checks.hpp"
#include "run/checking.hpp"
#include "run/prefetcher.hpp"
#include "run/publishing.hpp"
#include "run/shapes.hpp"

namespace pactline {
namespace {

bool has_work(const Check& check) {
  return std::ranges::contains(check.contract.rules, "", &Rule::proof);
}

class RowReader final : public BatchReader {
 public:
  RowReader(const Fields& fields, std::span<const Row> rows) : fields_(fields), rows_(rows) {}

  std::optional<Batch> next() override {
    if (rows_.empty()) return std::nullopt;
    Batch batch(fields_);
    for (; !rows_.empty() && !batch.is_full(); rows_ = rows_.subspan(1)) {
      for (std::size_t at = 0; at < fields_.size(); ++at)
        batch.columns[at].append(view(rows_.front()[at]));
    }
    return batch;
  }

 private:
  const Fields& fields_;
  std::span<const Row> rows_;
};

}  // namespace

Attempt::Attempt(const Plan& plan, const World& world, Observer& observer, RunReport& report)
    : plan_(plan),
      world_(world),
      observer_(observer),
      report_(report),
      workspaces_(plan.databases.size()),
      task_count_(
          static_cast<double>(plan.sources.size() + plan.tasks.size() + plan.writes.size() + 2)) {
  for (auto& node : report.nodes) node_reports_[node.name] = &node;
}

void Attempt::prepare() {
  open();
  read_sources();
  run_tasks();
  for (const auto& wanted : plan_.previews) preview(wanted);
  for (const auto& write : plan_.writes) {
    announce(fmt("{}: load {}", write.node, to_string(write.target.id)));
    load_report(write).outcome = Outcome::rolled_back;
    leaned_on_engine_ |= write.explanation || write.mode == WriteMode::append;
    existing_sinks_.contains(&write) ? stage(write, false) : write_new(write);
  }
  publish_all();
  for (auto& node : report_.nodes) node.passed = true;
}

void Attempt::explain() {
  open();
  read_sources();
  run_tasks();
  for (const auto& write : plan_.writes) {
    announce(fmt("{}: look for the cause", write.node));
    if (write.explanation) enforce(*write.explanation);
    if (write.mode == WriteMode::append && existing_sinks_.contains(&write)) stage(write, true);
  }
}

// Files come first, so that a missing one leaves no new database behind.
void Attempt::open() {
  announce("begin");
  Diagnostics mistakes;
  for (const auto& source : plan_.sources) {
    const auto* file = std::get_if<ReadFile>(&source);
    if (file != nullptr)
      mistakes.attempt(
          [&] { on_behalf_of(file->check.node, {}, [&] { files_[file] = world_.open(*file); }); });
  }
  mistakes.throw_if_errors();
  // Every run locks in the same order, so two cannot each wait for the other. Readers go first.
  std::vector<DatabaseId> order(plan_.databases.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](DatabaseId id) {
    return std::pair(plan_.databases[id].is_writable(), plan_.databases[id].address.identity);
  });
  for (const auto id : order) {
    on_behalf_of("", plan_.databases[id].address.resource.span, [&] {
      workspaces_[id].emplace(world_.connect(plan_.databases[id]), world_.token);
    });
  }
  for (const auto id : order) {
    on_behalf_of("", plan_.databases[id].address.resource.span,
                 [&] { workspace(id).connection().begin(plan_.databases[id].sinks); });
  }
  inspect();
}

void Attempt::inspect() {
  Diagnostics mistakes;
  for (const auto& write : plan_.writes)
    on_behalf_of(write.node, write.span, [&] { inspect_sink(write, mistakes); });
  for (const auto& source : plan_.sources) {
    if (const auto* table = std::get_if<ReadTable>(&source)) inspect_source(*table, mistakes);
  }
  mistakes.throw_if_errors();
}

void Attempt::inspect_source(const ReadTable& source, Diagnostics& mistakes) {
  on_behalf_of(source.check.node, source.span, [&] {
    auto& there = workspace(source.check.database);
    if (const auto* stored = source.query ? &there.define(source.table, *source.query)
                                          : there.inspect(source.table)) {
      source_checks_.emplace(&source, match_source(source, *stored, there.dialect(), mistakes));
      sources_may_vary_ |= stored->may_vary;
      return;
    }
    mistakes.add(
        {.code = code::missing_table,
         .message = fmt("{} has no table `{}`", plan_.databases[source.check.database].label(),
                        to_string(source.table)),
         .hint = "check the asset's `table` and `schema`, and their case",
         .span = source.span,
         .node = source.check.node});
  });
}

void Attempt::inspect_sink(const Write& write, Diagnostics& mistakes) {
  auto& there = workspace(write.fill.to);
  const auto* stored = there.inspect(write.target.id);
  if (stored == nullptr) return;
  const auto name = to_string(write.target.id);
  const auto report = [&](Code code, std::string message, std::string hint) {
    mistakes.add({.code = code,
                  .message = std::move(message),
                  .hint = std::move(hint),
                  .span = write.span,
                  .node = write.node});
  };
  if (write.mode == WriteMode::fail) {
    return report(code::table_exists,
                  fmt("table `{}` exists, and its `write_mode` is `fail`", name),
                  "drop it, or use `replace` or `append`");
  }
  for (const auto& [other, check] : existing_sinks_) {
    if (other->fill.to != write.fill.to || there.table(other->target.id).id != stored->id) continue;
    report(code::conflicting_loads, fmt("two loads write to the table `{}`", name),
           "combine their rows with UNION ALL in a step, and load that");
  }
  existing_sinks_.emplace(&write, match_sink(write, *stored, there.dialect(), mistakes));
}

// Sources do not depend on each other, so one run reports the bad rows of all.
void Attempt::read_sources() {
  std::vector<Diagnostic> broken;
  for (const auto& source : plan_.sources) {
    try {
      match(
          source, [&](const ReadFile& file) { read_file(file, *files_.at(&file)); },
          [&](const ReadTable& table) { read_table(table); },
          [&](const GivenRows& given) { write_given(given); });
    } catch (const Error& error) {
      if (error.diagnostics.front().code != code::broken_contract) throw;
      broken.append_range(error.diagnostics);
    }
  }
  if (!broken.empty()) throw Error(broken);
}

void Attempt::read_file(const ReadFile& source, FileReader& reader) {
  const auto& node = source.check.node;
  announce(fmt("{}: read and check {}", node, source.file.shown_path));
  on_behalf_of(node, source.span, [&] {
    auto& local = workspace(source.check.database);
    const auto table = local.create(source.stage);
    Prefetcher rows(reader, [&](std::int64_t count) {
      observer_.on_rows(count, (tasks_done_ + reader.progress()) / task_count_);
    });
    const auto count = local.connection().load(table, rows) + reader.unreadable().rows;
    report_.rows_transferred += count;
    node_report(node).rows = count;
  });
  for (auto note : reader.notes()) {
    note.node = node;
    report_.diagnostics.push_back(std::move(note));
  }
  enforce(source.check, reader.unreadable());
}

void Attempt::read_table(const ReadTable& source) {
  const auto& check = source_checks_.at(&source);
  announce(fmt("{}: check {}", check.node, source.query ? "its query" : to_string(source.table)));
  node_report(check.node).rows = enforce(check);
}

void Attempt::write_given(const GivenRows& source) {
  announce(source.check.node + ": write the given rows");
  on_behalf_of(source.check.node, source.check.span, [&] {
    auto& there = workspace(source.check.database);
    RowReader rows(source.stage.fields, source.rows);
    there.connection().load(there.create(source.stage), rows);
  });
  enforce(source.check);
}

void Attempt::run_tasks() {
  for (const auto& task : plan_.tasks) {
    match(
        task,
        [&](const Fill& work) {
          announce(fmt("{}: {}", work.node,
                       work.from == work.to ? "materialize"
                                            : "copy to " + plan_.databases[work.to].label()));
          node_report(work.node).rows = fill(work, work.table);
        },
        [&](const Check& check) {
          announce(check.node + ": check");
          node_report(check.node).rows = enforce(check);
        },
        [&](const ReadTable& raw) {
          Diagnostics mistakes;
          inspect_source(raw, mistakes);
          mistakes.throw_if_errors();
          read_table(raw);
        });
  }
}

void Attempt::preview(const Preview& preview) {
  const auto& [node, database, query] = preview;
  announce(node + ": read");
  on_behalf_of(node, {}, [&] {
    auto& there = workspace(database);
    const auto rows = there.connection().query(there.statements().select(query));
    while (const auto batch = rows->next())
      observer_.on_preview(&preview - plan_.previews.data(), *batch);
  });
}

// The new table's own constraints stand in for the rules on nulls and keys.
void Attempt::write_new(const Write& write) {
  auto& there = workspace(write.fill.to);
  const bool keys_later = there.dialect().capabilities().keys_after_load;
  const auto rows = fill(write.fill, write.target, !keys_later);
  load_report(write).rows = rows;
  node_report(write.node).rows = node_report(write.fill.node).rows = rows;
  on_behalf_of(write.node, write.span, [&] {
    if (!keys_later) return;
    for (const auto& statement : there.statements().add_keys(write.target))
      there.execute(statement);
  });
  there.stand_in(write.fill.table.id, write.target.id);
  auto check = final_check(write.check);
  check.contract = without(check.contract, {Rule::Kind::not_null, Rule::Kind::unique});
  if (has_work(check)) enforce(check);
}

void Attempt::stage(const Write& write, bool thorough) {
  const auto rows = fill(write.fill, write.fill.table);
  load_report(write).rows = rows;
  node_report(write.node).rows = node_report(write.fill.node).rows = rows;
  if (const auto check = final_check(existing_sinks_.at(&write)); has_work(check)) enforce(check);
  try {
    for (const auto& check : checks_over_table(write, workspace(write.fill.to), thorough))
      enforce(check);
  } catch (Error& error) {
    if (auto& first = error.diagnostics.front(); first.code == code::broken_contract) {
      first.hint = write.check.contract.spec.name.empty()
                       ? "the key was inferred from the query, and holds over the whole table: to "
                         "allow repeats, set `key: []` on the asset before its table is made"
                       : "a key holds over the whole table, so its old rows count too: append only "
                         "new keys, or use `replace`";
    }
    throw;
  }
}

void Attempt::publish_all() {
  announce("publish");
  for (DatabaseId id = 0; id < plan_.databases.size(); ++id) {
    if (plan_.databases[id].sinks.empty()) {
      workspaces_[id].reset();  // A reader's lock could hold up a commit.
      continue;
    }
    std::map<const Write*, std::int64_t> writes;
    for (const auto& write : plan_.writes) {
      if (write.fill.to == id && existing_sinks_.contains(&write))
        writes[&write] = load_report(write).rows;
    }
    publish(writes, workspace(id), [&](const Write& write, const auto& work) {
      on_behalf_of(write.node, write.span, work);
    });
    on_behalf_of("", plan_.databases[id].address.resource.span, [&] {
      workspace(id).connection().check_deferred();
      workspace(id).drop_stages();
    });
  }
}

void Attempt::commit() {
  for (DatabaseId id = 0; id < plan_.databases.size(); ++id) {
    if (plan_.databases[id].sinks.empty()) continue;
    const auto record = [&](Outcome outcome) {
      for (const auto& write : plan_.writes) {
        if (write.fill.to == id) load_report(write).outcome = outcome;
      }
    };
    try {
      on_behalf_of("", plan_.databases[id].address.resource.span,
                   [&] { workspace(id).connection().commit(); });
    } catch (const EngineError& error) {
      if (error.cause == Cause::connection) record(Outcome::unknown);
      throw;
    }
    record(Outcome::committed);
  }
}

std::int64_t Attempt::fill(const Fill& task, const sql::TableDefinition& table, bool with_keys) {
  std::int64_t count = 0;
  on_behalf_of(task.node, task.span, [&] {
    auto& from = workspace(task.from);
    auto& to = workspace(task.to);
    const auto created = to.create(table, with_keys);
    if (task.from == task.to) {
      count = to.execute(to.statements().insert(table, task.query));
      return;
    }
    const auto reader = from.connection().query(from.statements().select(task.query));
    Prefetcher rows(*reader, [&](std::int64_t so_far) {
      observer_.on_rows(so_far, tasks_done_ / task_count_);
    });
    count = to.connection().load(created, rows);
    if (!plan_.databases[task.from].is_local) report_.rows_transferred += count;
  });
  return count;
}

Check Attempt::final_check(Check check) const {
  if (!sources_may_vary_) return check;
  for (auto& rule : check.contract.rules) rule.proof.clear();
  check.contract =
      without(supported_by(check.contract, workspaces_[check.database]->dialect(), true),
              {Rule::Kind::type});
  return check;
}

std::int64_t Attempt::enforce(const Check& check, const Violations& earlier) {
  CheckResult result;
  const auto run = [&] { result = run_check(check, workspace(check.database)); };
  // Someone else's SQL first runs here, so this is where a function in it is stopped from writing.
  on_behalf_of(check.node, check.span, [&] {
    check.form == Check::Rows::stored ? workspace(check.database).connection().read_only(run)
                                      : run();
  });
  result.violations.merge(earlier);
  node_report(check.node).passed = result.violations.rows == 0;
  if (result.violations.rows > 0) throw Error(describe_violations(check, result.violations));
  return result.rows;
}

void Attempt::on_behalf_of(const std::string& node, const Span& span,
                           const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  try {
    try {
      work();
    } catch (const ValueError& error) {
      throw EngineError(Cause::data, "", error.what(), "");
    }
  } catch (Error& error) {
    for (auto& diagnostic : error.diagnostics) {
      const bool from_engine =
          dynamic_cast<EngineError*>(&error) != nullptr || !diagnostic.dialect.empty();
      if (from_engine && !node.empty())
        diagnostic.message = fmt("`{}` failed: {}", node, diagnostic.message);
      if (!diagnostic.span.file) diagnostic.span = span;
      diagnostic.node = node;
    }
    throw;
  }
  if (!node.empty()) node_report(node).time += std::chrono::steady_clock::now() - start;
}

void Attempt::announce(const std::string& activity) {
  observer_.on_task(activity, ++tasks_done_ / task_count_);
}

}  // namespace pactline
