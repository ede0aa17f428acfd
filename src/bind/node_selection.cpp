#include "bind/node_selection.hpp"

#include <re2/re2.h>

#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

using Edges = std::multimap<std::string, std::string>;

void add_reachable(const std::string& start, const Edges& edges, const std::string& depth,
                   std::set<std::string>& found) {
  std::set<std::string> seen{start};
  Names level{start};
  for (auto left = depth.empty() ? edges.size() : std::stoul(depth); left > 0 && !level.empty();
       --left) {
    for (const auto& node : std::exchange(level, {})) {
      for (auto [edge, end] = edges.equal_range(node); edge != end; ++edge) {
        if (seen.insert(edge->second).second) level.push_back(edge->second);
      }
    }
  }
  found.merge(seen);
}

std::set<std::string> selected_names(const Pipeline& pipeline, const Names& selectors) {
  Edges readers;
  Edges inputs;
  auto names = names_of(pipeline.loads);
  const auto link = [&](std::size_t input, const std::string& reader) {
    if (pipeline.datasets[input].node == reader) return;
    readers.emplace(pipeline.datasets[input].node, reader);
    inputs.emplace(reader, pipeline.datasets[input].node);
  };
  for (const auto& load : pipeline.loads) link(load.dataset, load.name);
  for (const auto& dataset : pipeline.datasets) {
    if (!std::ranges::contains(names, dataset.node)) names.push_back(dataset.node);
    for (const auto input : dataset.inputs()) link(input, dataset.node);
  }
  if (selectors.empty()) return {names.begin(), names.end()};

  static const RE2 shape(R"((?s)((\d{0,6})\+)?(.*?)(\+(\d{0,6}))?)");
  std::set<std::string> found;
  for (const auto& selector : selectors) {
    std::string up, height, name, down, depth;  // NOLINT(readability-isolate-declaration)
    if (has_name(names, selector)) {
      name = selector;
    } else {
      RE2::FullMatch(selector, shape, &up, &height, &name, &down, &depth);
    }
    const auto node =
        std::ranges::find_if(names, [&](const auto& known) { return same_name(known, name); });
    if (node == names.end())
      fail(code::unknown_name, {}, fmt("--select names no node `{}`", name),
           suggest(name, names, "nodes"));
    add_reachable(*node, inputs, up.empty() ? "0" : height, found);
    add_reachable(*node, readers, down.empty() ? "0" : depth, found);
  }
  return found;
}

}  // namespace

NodeSelection select_nodes(const Pipeline& pipeline, const Names& selectors) {
  const auto names = selected_names(pipeline, selectors);
  NodeSelection selection;
  for (const auto& load : pipeline.loads) {
    if (names.contains(load.name)) selection.loads.push_back(load);
  }
  for (std::size_t at = 0; at < pipeline.datasets.size(); ++at) {
    if (names.contains(pipeline.datasets[at].node)) selection.datasets.push_back(at);
  }
  return selection;
}

}  // namespace pactline::core
