#include "plan/planner.hpp"

#include <algorithm>
#include <numeric>

#include "base/format.hpp"
#include "ir/build.hpp"
#include "plan/checks.hpp"
#include "plan/placer.hpp"
#include "plan/sinks.hpp"

namespace pactline {
namespace {

const TableAsset& sink_of(const Load& load, const Draft& draft) {
  return std::get<TableAsset>(draft.asset(load.asset).place);
}

void claim_sink(const Load& load, Draft& draft) {
  const auto& table = sink_of(load, draft);
  draft.plan.unset.append_range(draft.asset(load.asset).unset);
  auto& database = draft.plan.databases[draft.database_of(table)];
  const ir::TableId id{table.schema, table.table};
  const bool exact = database.engine->dialect().capabilities().case_sensitive_names;
  for (const auto& other : database.sinks) {
    if (exact ? other != id : !same_name(to_string(other), to_string(id))) continue;
    fail(code::conflicting_loads, load.span,
         fmt("two loads write to the table `{}`", to_string(id)),
         "combine their rows with UNION ALL in a step, and load that");
  }
  database.sinks.insert(std::ranges::upper_bound(database.sinks, id), id);
  database.stage_schema = database.sinks.front().schema;
}

/// `dataset` is the load's, with the sink's key, and `upstream` the one before that.
Write plan_write(const Load& load, const Dataset& dataset, const Dataset& upstream,
                 const Placer::Placed& rows, bool is_fused, Draft& draft) {
  const auto& table = sink_of(load, draft);
  const auto to = draft.database_of(table);
  Write write{load.name, draft.asset(load.asset).span, *table.write_mode,
              define_target(dataset.contract.spec, upstream.contract.spec, table)};
  draft.mistakes.attempt([&] { check_storable(write.target, draft.dialect(to), write.span); });
  auto stage = draft.new_stage(to, write.target.fields);
  stage.id.schema = table.schema;
  stage.decimals = table.decimals;
  write.check =
      check_of(dataset, to, ir::scan(stage.id, dataset.name, ir::new_columns(stage.fields)));
  if (is_fused) {
    const auto step = ir::named(dataset.name, dataset.name, rows.rows);
    write.fill = {dataset.node, dataset.span, rows.database, to, narrow(step, dataset.contract),
                  stage};
    write.check.contract = without(dataset.contract, {Rule::Kind::type});
    if (dataset.needs_checks()) write.explanation = check_of(dataset, rows.database, step);
    draft.note_rules(dataset, to, true);
  } else {
    write.fill = {load.name, load.span, rows.database, to, rows.rows, stage};
    for (auto& rule : write.check.contract.rules) rule.proof = "already checked";
  }
  draft.note_transfer(dataset.node, rows.database, to);
  draft.note_node(load.name, PlannedNode::Kind::load, to);
  return write;
}

void add_previews(const std::vector<std::size_t>& shown, const Datasets& datasets,
                  const Placer& placer, std::int64_t limit, Draft& draft) {
  for (const auto index : shown) {
    const auto placed = placer.in_order(index);
    draft.plan.previews.push_back(
        {datasets[index].node, placed.database,
         limit > 0 ? ir::limit(placed.rows, ir::integer(limit)) : placed.rows});
  }
}

/// A file engine gets a database of its own, and a server a transaction that never commits.
DatabaseId scratch_database(const Resource& resource, Draft& draft) {
  const auto id = draft.database_of(resource);
  auto& database = draft.plan.databases[id];
  database.is_scratch = true;
  database.address.file.clear();
  for (const auto& asset : draft.profile.assets) {
    const auto* table = std::get_if<TableAsset>(&asset.place);
    if (table != nullptr && table->write_mode && same_name(table->resource.name, resource.name))
      database.stage_schema = table->schema;
  }
  return id;
}

}  // namespace

Plan plan_run(const Pipeline& pipeline, const Profile& profile, const Engines& engines) {
  Draft draft(pipeline.name, profile, engines);
  auto datasets = pipeline.datasets;
  std::vector<std::size_t> loaded;
  for (const auto& load : pipeline.loads) {
    draft.mistakes.attempt([&] {
      claim_sink(load, draft);
      loaded.push_back(apply_sink_key(datasets, load, sink_of(load, draft)));
    });
  }
  draft.mistakes.throw_if_errors();

  std::vector<std::size_t> all(datasets.size());
  std::iota(all.begin(), all.end(), 0);
  Placer placer(draft, datasets, all, loaded);
  std::vector<bool> fused(loaded.size());
  for (std::size_t at = 0; at < loaded.size(); ++at) {
    fused[at] = placer.try_to_fuse_with_load(loaded[at],
                                             draft.database_of(sink_of(pipeline.loads[at], draft)));
  }
  placer.place_all();
  for (std::size_t at = 0; at < loaded.size(); ++at) {
    const auto& load = pipeline.loads[at];
    const auto rows = fused[at] ? placer.computed(loaded[at]) : placer.checked(loaded[at]);
    draft.plan.writes.push_back(
        plan_write(load, datasets[loaded[at]], datasets[load.dataset], rows, fused[at], draft));
  }
  return draft.finish(pipeline.unset_parameters);
}

Plan plan_preview(const Pipeline& pipeline, const Profile& profile, const Engines& engines,
                  const Names& nodes, std::int64_t limit) {
  Draft draft(pipeline.name, profile, engines);
  draft.plan.writes_nothing = true;
  auto shown =
      map_to_vector(nodes, [&](const std::string& node) { return find_dataset(pipeline, {node}); });
  if (nodes.empty()) shown = final_datasets(pipeline);
  Placer placer(draft, pipeline.datasets, shown);
  placer.place_all();
  add_previews(shown, pipeline.datasets, placer, limit, draft);
  return draft.finish(pipeline.unset_parameters);
}

Plan plan_test(const BoundTest& test, const Profile& profile, const Engines& engines,
               const Resource* resource) {
  Draft draft(test.name, profile, engines);
  draft.plan.writes_nothing = true;
  const auto database = resource != nullptr ? scratch_database(*resource, draft) : draft.local();
  const auto outputs = map_to_vector(test.outputs, &BoundTest::Output::dataset);
  Placer placer(draft, test.pipeline.datasets, outputs);
  for (const auto& [index, rows] : test.given) placer.give(index, rows, database);
  placer.place_all();
  add_previews(outputs, test.pipeline.datasets, placer, 0, draft);
  return draft.finish(test.pipeline.unset_parameters);
}

}  // namespace pactline
