#include "plan/safeguards.hpp"

#include <algorithm>

namespace pactline::core {
namespace {

bool reads_a_cte_twice(const ir::RelPtr& query) {
  std::set<ir::RelPtr> seen;
  bool repeats = false;
  ir::walk(query, [&](const ir::Rel& rel) {
    const auto* named = std::get_if<ir::Named>(&rel.node);
    repeats |= named != nullptr && !seen.insert(named->query).second;
  });
  return repeats;
}

/// By how many routes each dataset's rows reach the one at `index`: none, one, or two for several.
/// A parent under `references` has no route, since its orphans are dropped in their own right.
std::vector<int> count_routes(const Datasets& datasets, std::size_t index) {
  constexpr int several = 2;
  std::vector<int> routes(datasets.size());
  routes[index] = 1;
  for (auto at = index + 1; at-- > 0;) {
    const auto& dataset = datasets[at];
    auto inputs = dataset.inputs();
    inputs.resize(inputs.size() - dataset.parents.size());
    const int each = dataset.query && reads_a_cte_twice(dataset.query) ? several : 1;
    for (const auto input : inputs)
      routes[input] = std::min(routes[input] + routes[at] * each, several);
  }
  return routes;
}

std::vector<std::size_t> key_in(const Datasets& datasets, std::size_t index, std::size_t ancestor) {
  const auto& contract = datasets[index].contract.spec;
  std::vector<std::size_t> columns;
  for (const auto& name : contract.key) {
    const std::size_t at = find_named(contract.columns, name) - contract.columns.data();
    const auto origin = copied_from(datasets, {index, at}, ancestor);
    if (!origin || std::ranges::contains(columns, *origin)) return {};
    columns.push_back(*origin);
  }
  return columns;
}

}  // namespace

Safeguards plan_safeguards(const Datasets& datasets, std::size_t index, const Reference& sink,
                           const Draft& draft) {
  Safeguards safeguards{.max_shrink = draft.asset(sink).max_shrink};
  for (const auto ancestor : with_ancestors(datasets, {index})) {
    const auto& dataset = datasets[ancestor];
    if (dataset.asset && !draft.asset(*dataset.asset).allows_empty)
      safeguards.sources.push_back(dataset.node);
  }
  return safeguards;
}

std::vector<DroppedKeys> find_dropped_keys(const Datasets& datasets, std::size_t index) {
  const auto routes = count_routes(datasets, index);
  std::vector<DroppedKeys> found;
  for (std::size_t at = 0; at <= index; ++at) {
    if (routes[at] == 0 || !datasets[at].drops_rows()) continue;
    found.push_back({datasets[at].name,
                     routes[at] == 1 ? key_in(datasets, index, at) : std::vector<std::size_t>()});
  }
  return found;
}

}  // namespace pactline::core
