#include "plan/writes.hpp"

#include <algorithm>

#include "ir/build.hpp"
#include "pactline/core/format.hpp"
#include "plan/checks.hpp"
#include "plan/safeguards.hpp"
#include "plan/sinks.hpp"

namespace pactline::core {
namespace {

/// All of a write but its rows.
Write start_write(const std::string& node, const Reference& asset, sql::TableDefinition target,
                  Draft& draft) {
  const auto& table = draft.table(asset);
  const auto to = draft.database_of(table);
  const auto& resource = *find_named(draft.profile.resources, table.resource.name);
  Write write{.node = node,
              .span = draft.asset(asset).span,
              .mode = table.write_mode.value_or(WriteMode::append),
              .target = std::move(target),
              .changes = table.changes,
              .state_place = resource.state_place(table.id)};
  draft.mistakes.attempt([&] { check_storable(write.target, draft.dialect(to), write.span); });
  auto stage = draft.new_stage(to, write.target.fields);
  stage.id = {write.state_place.schema, "", stage.id.stage, write.state_place.catalog};
  stage.decimals = table.decimals;
  write.fill = {.node = node, .span = write.span, .to = to, .table = std::move(stage)};
  draft.note_node(node, NodeKind::load, to);
  return write;
}

ir::RelPtr scan_stage(const Write& write, const Contract& contract, const std::string& alias) {
  return ir::scan(write.fill.table.id, alias, ir::new_columns(all_nullable(contract.fields())));
}

/// Adds the columns that tell the versions of a row apart.
ir::RelPtr with_versions(const ir::RelPtr& rows, const Write& write) {
  const auto time = late_value(write.time_parameter(), Kind::timestamptz);
  const auto added = map_to_vector(version_fields(write.mode), [&](const Field& field) {
    return ir::NamedExpr{field.name, field.nullable ? ir::null_of(field.type) : time};
  });
  return added.empty() ? rows : ir::extend(rows, added);
}

}  // namespace

void claim_sink(const Reference& asset, const Span& blamed, Draft& draft) {
  const auto& table = draft.table(asset);
  draft.plan.unset.append_range(draft.asset(asset).unset);
  auto& database = draft.plan.databases[draft.database_of(table)];
  const auto& capabilities = database.engine->dialect().capabilities();
  const auto& id = table.id;
  for (const auto& other : database.sinks) {
    if (capabilities.case_sensitive_names ? other != id
                                          : !same_name(to_string(other), to_string(id)))
      continue;
    fail(code::conflicting_loads, blamed, fmt("two loads write to the table `{}`", to_string(id)),
         "give each its own table, or combine their rows with UNION ALL in a step");
  }
  const auto& resource = *find_named(draft.profile.resources, table.resource.name);
  if (resource.state_schema && !capabilities.schemas) {
    fail(code::missing_capability, resource.state_schema->span,
         fmt("{} has no schemas", database.engine_name()),
         "remove `state_schema`, or clear an inherited one with `state_schema: null`");
  }
  if (!capabilities.transactions ||
      (table.changes.swaps && !(capabilities.swaps && capabilities.transactional_ddl))) {
    fail(code::missing_capability, draft.asset(asset).span,
         fmt("{} lacks the capability `{}`", database.label(),
             capabilities.transactions ? "swaps" : "transactions"),
         capabilities.transactions
             ? "remove `replace_strategy`"
             : "load into another engine: a failure here would leave half a table");
  }
  database.sinks.insert(std::ranges::upper_bound(database.sinks, id), id);
  database.stage_place = resource.state_place(database.sinks.front());
}

Names screens_before(const Datasets& datasets, std::size_t index) {
  Names screens;
  for (const auto ancestor : with_ancestors(datasets, {index})) {
    if (datasets[ancestor].drops_rows()) screens.push_back(datasets[ancestor].name);
  }
  return screens;
}

Quarantined quarantined(const Dataset& dataset, Placer::Placed invalid) {
  const auto& spec = dataset.contract.spec;
  const bool names_files = invalid.rows->columns.size() > spec.columns.size() + 2;
  invalid.rows =
      ir::extend(invalid.rows, {{"_run_id", late_value(run_id_parameter, Kind::string)}});
  return {
      bind_contract(quarantine_contract(spec, names_files, dataset.invalid_rows.quarantine->span)),
      invalid};
}

Write plan_load(const Load& load, const Datasets& datasets, std::size_t index, const Placer& placer,
                Draft& draft) {
  const bool is_fused = placer.is_fused_with_load(index);  // The write then does its checks.
  const auto& dataset = datasets[index];
  const auto& table = draft.table(load.asset);
  const auto& span = draft.asset(load.asset).span;
  auto write = start_write(
      load.name, load.asset,
      define_target(dataset.contract, datasets[load.dataset].contract, table, span), draft);
  write.match = matched_columns(dataset.contract.spec, table, span);
  write.screens = screens_before(datasets, index);
  write.safeguards = plan_safeguards(datasets, index, load.asset, draft);
  if (write.mode == WriteMode::history) write.dropped_keys = find_dropped_keys(datasets, index);
  write.check =
      check_of(dataset, write.fill.to, scan_stage(write, dataset.contract.spec, dataset.name));

  auto [from, rows, repeatable, depth] = is_fused ? placer.computed(index) : placer.checked(index);
  if (is_fused) {
    const auto step = ir::named(dataset.name, dataset.name, rows);
    rows = narrow(step, dataset.contract);
    write.fill.node = dataset.node;
    write.check.contract = without(dataset.contract, {Rule::Kind::type});
    if (dataset.needs_checks()) write.explanation = check_of(dataset, from, step);
    draft.note_rules(dataset, write.fill.to, true);
  } else {
    write.check.contract = without_rules(dataset.contract);
  }
  write.fill.span = is_fused ? dataset.span : load.span;
  write.fill.from = from;
  write.fill.query = with_versions(rows, write);
  draft.note_transfer(dataset.node, from, write.fill.to);
  return write;
}

Write plan_quarantine(const Datasets& datasets, std::size_t index, Placer& placer, Draft& draft) {
  const auto& dataset = datasets[index];
  const auto& asset = *dataset.invalid_rows.quarantine;
  const auto [contract, invalid] = quarantined(dataset, placer.invalid_rows(index));
  auto write =
      start_write(dataset.node + ".quarantine", asset,
                  define_target(contract, contract, draft.table(asset), asset.span), draft);
  write.is_quarantine = true;
  write.changes.adds_columns = true;  // A contract can grow, and its rejects must still fit.
  write.screens = {dataset.name};
  write.check = {write.fill.to, write.node, write.span, without_rules(contract),
                 scan_stage(write, contract.spec, "quarantine")};
  write.fill.from = invalid.database;
  write.fill.query = invalid.rows;
  draft.note_transfer(write.node, invalid.database, write.fill.to);
  return write;
}

}  // namespace pactline::core
