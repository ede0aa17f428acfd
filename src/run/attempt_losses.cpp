/// The part of Attempt that keeps a load from taking away rows by mistake.

#include <algorithm>

#include "ir/build.hpp"
#include "pactline/core/format.hpp"
#include "plan/checks.hpp"
#include "plan/draft.hpp"
#include "run/attempt.hpp"
#include "run/checking.hpp"
#include "run/restaging.hpp"

namespace pactline::core {
namespace {

/// The versions that stay open were not in the batch when that was checked.
void require_unique_versions(const Write& write, const Workspace& workspace) {
  auto check = write.check;
  check.contract = unproved(check.contract);
  std::erase_if(check.contract.rules,
                [](const Rule& rule) { return rule.kind != Rule::Kind::unique; });
  if (check.contract.rules.empty()) return;
  const auto violations = run_check(check, workspace).violations;
  if (violations.rows == 0) return;
  auto failure = describe_violations(check, violations);
  failure.hint =
      "a key whose new row is invalid keeps its old version, which has that value: fix the invalid "
      "row";
  throw Error(failure);
}

}  // namespace

void Attempt::guard_sinks() {
  if (!world_.has_rows) return;
  const auto is_empty = [&](const std::string& extract) { return has_no_rows(extract); };
  for (const auto* write : writes_) {
    if (!existing_sinks_.contains(write) || !overwrites(write->mode)) continue;
    const auto rows = spare_dropped_keys(*write);
    on_behalf_of(*write, [&] {
      check_losses(overwrite_of(*write, rows, workspace(write->fill.to)), tallies_, is_empty);
    });
  }
  for (const auto& [write, delivery] : deliveries_) {
    if (write->mode != WriteMode::replace) continue;
    on_behalf_of(write->node, write->span, [&] {
      check_losses({write->node, write->span, write->screens, write->safeguards, write->file.path,
                    load_report(*write).rows, [&] { return delivery->count_old_rows(); },
                    [&] { return delivery->count_rows_at_risk(); }},
                   tallies_, is_empty);
    });
  }
}

// A key whose new version is invalid is missing from the batch, but has not left the source.
std::int64_t Attempt::spare_dropped_keys(const Write& write) {
  std::vector<ir::RelPtr> keys;
  std::string untraced;
  for (const auto& dropped : write.dropped_keys) {
    if (tallies_.at(dropped.dataset).invalid == 0) continue;
    if (!keys.emplace_back(stage_dropped_keys(write, dropped))) untraced = dropped.dataset;
  }
  const auto given = load_report(write).rows;
  auto rows = given;
  if (keys.empty()) return rows;
  on_behalf_of(write, [&] {
    const auto spared = !untraced.empty()  ? nullptr
                        : keys.size() == 1 ? keys.front()
                                           : ir::union_all(keys);
    rows = keep_versions_open(write, spared, workspace(write.fill.to));
    if (rows > given) require_unique_versions(write, workspace(write.fill.to));
  });
  if (untraced.empty() || rows == given) return rows;
  report_.diagnostics.push_back(
      {.code = code::rows_held_back,
       .message = fmt("{} missing from the load stayed open in `{}`, since it is not known which "
                      "keys the invalid rows of `{}` belong to",
                      counted(rows - given, "key"), to_string(write.target.id), untraced),
       .hint = "fix those rows, and the next run closes the keys that have really gone",
       .severity = Severity::warning,
       .node = write.node});
  return rows;
}

ir::RelPtr Attempt::stage_dropped_keys(const Write& write, const DroppedKeys& dropped) {
  if (dropped.columns.empty()) return nullptr;
  auto& there = workspace(write.fill.to);
  std::vector<ir::RelPtr> parts;
  for (const auto& task : plan_.tasks) {
    const auto* screen = std::get_if<Screen>(&task);
    if (screen == nullptr || screen->dataset != dropped.dataset) continue;
    const auto query = CheckQueries(screen->check).invalid_values(dropped.columns);
    const sql::TableDefinition stage{there.new_stage(write.fill.table.id),
                                     all_nullable(ir::fields_of(query->columns))};
    fill({write.node, write.span, screen->check.database, write.fill.to, query, stage}, stage);
    parts.push_back(ir::scan(stage.id, "dropped", ir::new_columns(stage.fields)));
  }
  const auto keys = parts.size() == 1 ? parts.front() : ir::union_all(parts);
  const auto is_unknown = ir::any_of(map_to_vector(keys->columns, [](const ir::Column& column) {
    return ir::call(ir::Fn::is_null, {ir::ref(column)});
  }));
  bool are_known = false;
  on_behalf_of(write, [&] { are_known = there.count_rows(ir::filter(keys, is_unknown)) == 0; });
  return are_known ? keys : nullptr;
}

// A table whose rules all follow from its constraints has not been counted.
bool Attempt::has_no_rows(const std::string& extract) {
  if (const auto& node = node_report(extract); node.rows) return *node.rows + node.invalid == 0;
  for (auto [source, check] : source_checks_) {
    if (check.node != extract) continue;
    check.contract = without_rules(check.contract);
    return measure(check).rows == 0;
  }
  return false;
}

}  // namespace pactline::core
