#include "plan/planner.hpp"

#include <algorithm>

#include "bind/node_selection.hpp"
#include "ir/build.hpp"
#include "plan/file_writes.hpp"
#include "plan/incremental.hpp"
#include "plan/placer.hpp"
#include "plan/sinks.hpp"
#include "plan/streams.hpp"
#include "plan/writes.hpp"

namespace pactline::core {
namespace {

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
      database.stage_place = table->id;
  }
  database.stage_place = resource.state_place(database.stage_place);
  return id;
}

/// Returns the dataset that it writes.
std::size_t claim_load(const Load& load, Datasets& datasets, Draft& draft) {
  if (draft.is_file(load.asset)) return load.dataset;
  claim_sink(load.asset, load.span, draft);
  return apply_sink_key(datasets, load, draft.table(load.asset));
}

/// Adds a write to the plan, with regard to any cursor that its dataset is read under.
struct WriteAdder {
  void operator()(Write write, std::size_t dataset) const {
    increments.attach(write, dataset);
    plan.writes.push_back(std::move(write));
  }
  void operator()(FileWrite write, std::size_t dataset) const {
    increments.require_all_rows(write, dataset);
    plan.file_writes.push_back(std::move(write));
  }

  Plan& plan;
  const Increments& increments;
};

}  // namespace

Plan plan_run(const Pipeline& pipeline, const Profile& profile, const Engines& engines,
              const Names& selectors) {
  Draft draft(pipeline.name, profile, engines);
  auto datasets = pipeline.datasets;
  auto [loads, wanted] = select_nodes(pipeline, selectors);
  std::vector<std::size_t> loaded;
  for (const auto& load : loads) {
    draft.mistakes.attempt([&] { loaded.push_back(claim_load(load, datasets, draft)); });
  }
  wanted.append_range(loaded);
  const auto needed = with_ancestors(datasets, wanted);
  for (const auto index : needed) {
    if (const auto& asset = datasets[index].invalid_rows.quarantine;
        asset && !draft.is_file(*asset))
      draft.mistakes.attempt([&] { claim_sink(*asset, asset->span, draft); });
  }
  const Increments increments(draft, datasets, needed);
  draft.mistakes.throw_if_errors();

  Placer placer(draft, datasets, wanted, loaded);
  for (std::size_t at = 0; at < loaded.size(); ++at) {
    if (draft.is_file(loads[at].asset)) {
      placer.keep_order(loaded[at]);
    } else {
      placer.try_to_fuse_with_load(loaded[at], draft.database_of(draft.table(loads[at].asset)));
    }
  }
  placer.place_all();

  const WriteAdder add{draft.plan, increments};
  for (std::size_t at = 0; at < loaded.size(); ++at) {
    draft.mistakes.attempt([&] {
      draft.is_file(loads[at].asset)
          ? add(plan_file_load(loads[at], datasets, placer, draft), loaded[at])
          : add(plan_load(loads[at], datasets, loaded[at], placer, draft), loaded[at]);
    });
  }
  for (const auto index : needed) {
    const auto& asset = datasets[index].invalid_rows.quarantine;
    if (!asset) continue;
    draft.mistakes.attempt([&] {
      draft.is_file(*asset) ? add(plan_file_quarantine(datasets, index, placer, draft), index)
                            : add(plan_quarantine(datasets, index, placer, draft), index);
    });
  }
  mark_streams(draft.plan);
  if (selectors.empty()) draft.report_idle_waivers();
  return draft.finish(pipeline);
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
  return draft.finish(pipeline);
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
  return draft.finish(test.pipeline);
}

}  // namespace pactline::core
