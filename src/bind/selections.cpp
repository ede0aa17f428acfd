#include "bind/selections.hpp"

namespace pactline::core {

void bind_selections(Pipeline& pipeline, const Project& project, const Profile& profile,
                     const std::vector<Override>& overrides, Diagnostics& diagnostics) {
  for (auto& dataset : pipeline.datasets) {
    const auto* asset = dataset.asset ? find_named(profile.assets, dataset.asset->name) : nullptr;
    const auto* table = asset != nullptr ? std::get_if<TableAsset>(&asset->place) : nullptr;
    if (table == nullptr || (!table->where && !table->query) || !project.broken.parameters.empty())
      continue;
    diagnostics.attempt([&] {
      const auto has_gap = [](const auto& sql) { return sql && sql->text.contains("${"); };
      if (!asset->unset.empty() && (has_gap(table->where) || has_gap(table->query)))
        throw Error(asset->unset);
      const Parameters parameters(dataset.node, project.parameters, {}, overrides);
      const Environment environment{.parameter =
                                        [&](const auto& name, const Span& span) {
                                          return parameters.use(name, span,
                                                                pipeline.unset_parameters);
                                        },
                                    .now = pipeline.now};
      if (table->where)
        dataset.selection = bind_condition(*table->where, dataset.contract.row, environment);
      if (table->query) dataset.native = {bind_native(*table->query, environment)};
    });
  }
}

}  // namespace pactline::core
