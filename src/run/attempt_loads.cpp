/// The part of Attempt that writes: from the ledger and the sinks' shapes, to the commits.

#include "base/format.hpp"
#include "ir/build.hpp"
#include "plan/checks.hpp"
#include "plan/sinks.hpp"
#include "run/attempt.hpp"
#include "run/monitor.hpp"
#include "run/publishing.hpp"
#include "run/shapes.hpp"
#include "run/table_keys.hpp"

namespace pactline {
namespace {

std::int64_t clock_time() {
  return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now())
      .time_since_epoch()
      .count();
}

bool has_rows(const Workspace& workspace, const ir::TableId& table) {
  const auto first = ir::limit(ir::scan(table, "live", {}), ir::integer(1));
  return workspace.count(workspace.statements().select(
             ir::aggregate(first, {}, {{"rows", ir::call(ir::Fn::count, {})}}))) > 0;
}

std::string hint_for_refusal(const Write& write) {
  const bool may_exchange = !write.target.uniques.empty() &&
                            (write.mode == WriteMode::merge || write.mode == WriteMode::update);
  return fmt(
      "the table refuses what the contract allows: mend the row, or drop the constraint if an "
      "older contract made it{}",
      may_exchange ? "; rows that exchange unique values need two runs" : "");
}

std::optional<std::int64_t> latest_version(const Workspace& workspace, const Write& write) {
  const auto rows =
      ir::scan(write.target.id, "live", ir::new_columns({version_fields(write.mode).front()}));
  const auto time = ir::ref(rows->columns.front());
  const auto found =
      workspace.fetch(ir::aggregate(rows, {}, {{"latest", ir::call(ir::Fn::max, {time})}}))
          .at(0)[0];
  return is_null(found) ? std::nullopt : std::optional(std::get<std::int64_t>(found));
}

std::string hint_for_repeated_key(const Write& write) {
  if (write.cursor && write.mode == WriteMode::append)
    return "a row has changed since it was appended: use `merge` to take such changes";
  if (write.check.contract.spec.name.empty() && write.mode == WriteMode::append) {
    return "the key was inferred from the query, and holds over the whole table: to allow repeats, "
           "set `key: []` on the asset before its table is made";
  }
  return "a key holds over the whole table, so its old rows count too: mend those or the new ones, "
         "or use another `write_mode`";
}

}  // namespace

void Attempt::read_ledger() {
  late_values_[run_id_parameter] = report_.run_id;
  const auto now = clock_time();
  for (const auto& write : plan_.writes) {
    Ledger::Past past;
    on_behalf_of(write, [&] { past = ledger(write).read(report_.run_id); });
    // Versions stay in order, even if this clock is behind that of the run before.
    late_values_[write.time_parameter()] = std::max(now, past.last_time.value_or(0) + 1);
    auto& load = load_report(write);
    if (!past.has_run) {
      writes_.push_back(&write);
    } else if (load.outcome != Outcome::committed) {
      load.was_published = true;
      report_.diagnostics.push_back(
          {.code = code::already_published,
           .message = fmt("run `{}` has already published `{}`, so it is skipped", report_.run_id,
                          load.table),
           .hint = "to publish again, give another `--run-id`",
           .severity = Severity::note,
           .node = write.node});
    }
  }
}

void Attempt::inspect_sink(const Write& write, Diagnostics& mistakes) {
  auto& there = workspace(write.fill.to);
  const auto* stored = there.inspect(write.target.id);
  const auto name = to_string(write.target.id);
  const auto report = [&](Code code, std::string message, std::string hint) {
    mistakes.add({.code = code,
                  .message = std::move(message),
                  .hint = std::move(hint),
                  .span = write.span,
                  .node = write.node});
  };
  if (stored == nullptr) {
    if (write.changes.creates && write.mode != WriteMode::update) return;
    return report(code::missing_table,
                  fmt("{} has no table `{}`, and {}", plan_.databases[write.fill.to].label(), name,
                      write.changes.creates ? "`update` inserts nothing" : "`create` is false"),
                  write.changes.creates
                      ? "check the asset's `table`, or use `merge`"
                      : "check the asset's `table` and `schema`, or create the table");
  }
  if (write.mode == WriteMode::fail) {
    return report(code::table_exists,
                  fmt("table `{}` exists, and its `write_mode` is `fail`", name),
                  "drop it, or use another `write_mode`");
  }
  for (const auto& [other, check] : existing_sinks_) {
    if (other->fill.to != write.fill.to || there.table(other->target.id).id != stored->id) continue;
    report(code::conflicting_loads, fmt("two loads write to the table `{}`", name),
           "combine their rows with UNION ALL in a step, and load that");
  }
  existing_sinks_.emplace(&write, match_sink(write, *stored, there.dialect(), mistakes));
  if (!write.changes.swaps || stored->is_view) return;
  auto obstacles = there.connection().obstacles_to_swap(stored->id);
  if (obstacles.empty())
    obstacles = map_to_vector(stored->referenced_by,
                              [](const auto& key) { return "a foreign key of " + key.child.name; });
  if (obstacles.empty()) return;
  report(code::cannot_write,
         fmt("a swap of `{}` would lose or break: {}", name, join(obstacles, ", ")),
         "remove `replace_strategy`, and the table is replaced in place");
}

void Attempt::read_cursors() {
  Diagnostics found;
  for (const auto* write : writes_) {
    if (write->cursor) found.attempt([&] { on_behalf_of(*write, [&] { resume(*write, found); }); });
  }
  found.throw_if_errors();
  report_.diagnostics.append_range(found.all());
  for (const auto& cursor : plan_.cursors)
    late_values_[cursor.parameter()] = cursors_.start_of(cursor);
}

// A sink that someone has dropped or emptied no longer holds what its cursor says.
void Attempt::resume(const Write& write, Diagnostics& warnings) {
  const auto stored = ledger(write).read_cursor(plan_.cursors[*write.cursor]);
  const bool is_intact =
      write.is_quarantine ||
      (existing_sinks_.contains(&write) && has_rows(workspace(write.fill.to), write.target.id));
  if (!is_intact) emptied_sinks_.insert(&write);
  if (!stored || !is_intact || options_.full_refresh) return cursors_.start_over(write);
  if (auto warning = cursors_.resume(write, *stored)) warnings.add(std::move(*warning));
}

void Attempt::load(const Write& write) {
  announce(fmt("{}: load {}", write.node, to_string(write.target.id)));
  auto& report = load_report(write);
  report.outcome = Outcome::rolled_back;
  const bool exists = existing_sinks_.contains(&write);
  leaned_on_engine_ |= write.explanation || (exists && write.mode != WriteMode::replace);
  if (is_thorough_ && write.explanation) enforce(*write.explanation);

  auto& there = workspace(write.fill.to);
  const bool constrains_later = !exists && there.dialect().capabilities().keys_after_load;
  if (exists && write.mode == WriteMode::history) {
    // Another tool may have written it, so the ledger does not know how late a version began.
    auto& time = std::get<std::int64_t>(late_values_.at(write.time_parameter()));
    on_behalf_of(write,
                 [&] { time = std::max(time, latest_version(there, write).value_or(0) + 1); });
  }
  auto rows = write.fill;
  const bool is_known_empty = write.is_quarantine && world_.has_rows && !sources_may_vary_ &&
                              tallies_.at(write.screens.front()).invalid == 0;
  if (is_known_empty) rows.query = ir::limit(rows.query, ir::integer(0));
  report.rows = fill(rows, exists ? rows.table : write.target, !constrains_later);
  node_report(write.node).rows = node_report(write.fill.node).rows = report.rows;
  if (report.rows == 0) refuse_to_empty(write);

  auto check = final_check(exists ? existing_sinks_.at(&write) : write.check);
  if (!exists) {
    on_behalf_of(write, [&] { finish_new_table(write, constrains_later); });
    report.inserted = report.rows;
    // Its own constraints stand in for the rules on nulls and keys.
    check.contract = without(check.contract, {Rule::Kind::not_null, Rule::Kind::unique});
  }
  if (has_work(check.contract)) enforce(check);
}

void Attempt::finish_new_table(const Write& write, bool adds_constraints) {
  auto& there = workspace(write.fill.to);
  const auto constraints = there.statements().add_constraints(write.target);
  if (adds_constraints && constraints) there.execute(*constraints);
  there.complete(write.target);
  there.stand_in(write.fill.table.id, write.target.id);
}

// To these modes, no rows means that all of them have gone.
void Attempt::refuse_to_empty(const Write& write) const {
  if (write.mode != WriteMode::replace && write.mode != WriteMode::history) return;
  for (const auto& dataset : write.screens) {
    const auto [rows, invalid] = tallies_.at(dataset);
    if (invalid == 0 || invalid < rows) continue;
    throw Error(
        Diagnostic{.code = code::broken_contract,
                   .message = fmt("every row of `{}` is invalid, which would leave `{}` with none",
                                  dataset, to_string(write.target.id)),
                   .hint = "fix the rows, or change the contract",
                   .node = write.node});
  }
}

Check Attempt::final_check(Check check) const {
  if (!sources_may_vary_) return check;
  for (auto& rule : check.contract.rules) rule.proof.clear();
  check.contract =
      without(supported_by(check.contract, workspaces_[check.database]->dialect(), true),
              {Rule::Kind::type});
  return check;
}

void Attempt::publish_all() {
  announce("publish");
  for (DatabaseId id = 0; id < plan_.databases.size(); ++id) {
    if (writes_in(id).empty()) workspaces_[id].reset();  // A reader's lock could hold up a commit.
  }
  for (DatabaseId id = 0; id < plan_.databases.size(); ++id) {
    if (workspaces_[id]) publish_in(id);
  }
}

void Attempt::publish_in(DatabaseId id) {
  std::vector<StagedLoad> staged;
  for (const auto* write : writes_in(id)) {
    if (existing_sinks_.contains(write)) staged.push_back({write, &load_report(*write)});
  }
  const auto on_behalf_of_load = [&](const Write& write, const std::function<void()>& work) {
    try {
      on_behalf_of(write, work);
    } catch (EngineError& error) {
      if (error.cause == Cause::data) error.diagnostics.front().hint = hint_for_refusal(write);
      throw;
    }
  };
  publish(staged, workspace(id),
          {on_behalf_of_load, [&](const Write& write) { check_keys(write); }});

  for (const auto* write : writes_in(id)) {
    on_behalf_of(*write, [&] {
      ledger(*write).record(report_.run_id, load_report(*write).rows,
                            std::get<std::int64_t>(late_values_.at(write->time_parameter())));
      const bool starts_anew = write->mode == WriteMode::replace ||
                               !existing_sinks_.contains(write) || emptied_sinks_.contains(write);
      if (starts_anew && !write->is_quarantine) ledger(*write).forget_cursors();
      if (write->cursor)
        ledger(*write).save_cursor(plan_.cursors[*write->cursor], cursors_.position_of(*write),
                                   report_.run_id);
    });
  }
  on_behalf_of(id, [&] {
    workspace(id).connection().check_deferred();
    workspace(id).drop_stages();
  });
}

void Attempt::check_keys(const Write& write) try {
  for (const auto& check : checks_over_table(write, workspace(write.fill.to), is_thorough_)) {
    const auto result = run_check(check, workspace(write.fill.to));
    if (result.violations.rows > 0) throw Error(describe_violations(check, result.violations));
  }
} catch (Error& error) {
  if (auto& first = error.diagnostics.front(); first.code == code::broken_contract)
    first.hint = hint_for_repeated_key(write);
  throw;
}

// Once the first has begun, a stop would only leave the run partial, so it is not heeded.
void Attempt::commit() {
  throw_if_stopped(options_.stop);
  for (DatabaseId id = 0; id < plan_.databases.size(); ++id) {
    const auto record = [&](Outcome outcome) {
      for (const auto* write : writes_in(id)) load_report(*write).outcome = outcome;
    };
    if (writes_in(id).empty()) continue;
    try {
      on_behalf_of(id, [&] { workspace(id).connection().commit(); });
    } catch (const EngineError& error) {
      const bool was_refused = error.cause == Cause::data || error.cause == Cause::conflict ||
                               error.cause == Cause::lock;
      const auto outcome = was_refused ? Outcome::rolled_back : settle(id);
      record(outcome);
      if (outcome != Outcome::committed) throw;
    }
    record(Outcome::committed);
    workspaces_[id].reset();
  }
}

// The commit may still be on its way. It holds the sinks' locks until it has ended, one way or the
// other.
Outcome Attempt::settle(DatabaseId id) {
  const auto& database = plan_.databases[id];
  constexpr std::int64_t least_tries = 3;
  for (std::int64_t waits = 0;; ++waits) {
    try {
      workspaces_[id].reset();
      connect(id);
      workspace(id).connection().begin(database.sinks);
      const bool has_landed = ledger(*writes_in(id).front()).read(report_.run_id).has_run;
      return has_landed ? Outcome::committed : Outcome::rolled_back;
    } catch (const Error& error) {
      const bool gives_up = error.diagnostics.front().code == code::lock_timeout ||
                            waits >= std::max(plan_.limits.retries, least_tries);
      if (gives_up || !wait_for(backoff(waits), options_.stop)) return Outcome::unknown;
    }
  }
}

std::vector<const Write*> Attempt::writes_in(DatabaseId id) const {
  auto found = writes_;
  std::erase_if(found, [&](const Write* write) { return write->fill.to != id; });
  return found;
}

}  // namespace pactline
