#include "artifacts/page/layout.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace pactline::core {
namespace {

constexpr int margin = 24;
constexpr int sweeps = 12;

/// A node, or the lane in which a node's edges pass a layer.
struct Slot {
  bool is_lane = false;
  std::vector<std::size_t> left;
  std::vector<std::size_t> right;
  double y = 0;

  [[nodiscard]] double height() const { return is_lane ? 12 : Layout::node_height + 16; }
};

/// Each node stands just after its last input, but a source just before its first reader.
std::vector<std::size_t> layers_of(const std::vector<std::set<std::size_t>>& inputs) {
  std::vector<std::size_t> layers(inputs.size());
  std::map<std::size_t, std::size_t> first_reader;
  for (std::size_t node = 0; node < inputs.size(); ++node) {
    for (const auto input : inputs[node]) layers[node] = std::max(layers[node], layers[input] + 1);
    for (const auto input : inputs[node]) {
      auto& first = first_reader.try_emplace(input, layers[node]).first->second;
      first = std::min(first, layers[node]);
    }
  }
  for (const auto& [node, reader] : first_reader) {
    if (inputs[node].empty()) layers[node] = reader - 1;
  }
  return layers;
}

/// Sugiyama's method: order each layer by where its neighbours are, sweeping to and fro.
class Arranger {
 public:
  explicit Arranger(const std::vector<std::set<std::size_t>>& inputs)
      : node_layers_(layers_of(inputs)), slots_(inputs.size()), lanes_(inputs.size()) {
    for (std::size_t node = 0; node < inputs.size(); ++node) {
      layers_.resize(std::max(layers_.size(), node_layers_[node] + 1));
      layers_[node_layers_[node]].push_back(node);
      for (const auto input : inputs[node]) connect(reach(input, node_layers_[node] - 1), node);
    }
  }

  Layout arrange() {
    for (const auto& layer : layers_) spread(layer);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (auto& layer : std::views::reverse(layers_)) settle(layer, &Slot::right);
      for (auto& layer : layers_) settle(layer, &Slot::left);
    }
    return measure();
  }

 private:
  void connect(std::size_t from, std::size_t to) {
    slots_[from].right.push_back(to);
    slots_[to].left.push_back(from);
  }

  /// The node's slot in that layer, with the lanes that lead there.
  std::size_t reach(std::size_t node, std::size_t layer) {
    auto& lanes = lanes_[node];
    while (node_layers_[node] + lanes.size() < layer) {
      slots_.push_back({.is_lane = true});
      connect(lanes.empty() ? node : lanes.back(), slots_.size() - 1);
      lanes.push_back(slots_.size() - 1);
      layers_[node_layers_[node] + lanes.size()].push_back(lanes.back());
    }
    return layer == node_layers_[node] ? node : lanes[layer - node_layers_[node] - 1];
  }

  void settle(std::vector<std::size_t>& layer, std::vector<std::size_t> Slot::* side) {
    for (const auto at : layer) {
      const auto& neighbours = slots_[at].*side;
      if (neighbours.empty()) continue;
      double sum = 0;
      for (const auto other : neighbours) sum += slots_[other].y;
      slots_[at].y = sum / static_cast<double>(neighbours.size());
    }
    std::ranges::stable_sort(layer, {}, [&](std::size_t at) { return slots_[at].y; });
    spread(layer);
  }

  /// Moves the slots as little as keeps them apart: those that collide become a block, which
  /// stands where its members would on average.
  void spread(const std::vector<std::size_t>& layer) {
    struct Block {
      double sum;
      double count;
    };
    std::vector<double> offsets;
    std::vector<Block> blocks;
    for (double top = 0; const auto at : layer) {
      offsets.push_back(top + slots_[at].height() / 2);
      top += slots_[at].height();
      Block block{slots_[at].y - offsets.back(), 1};
      for (; !blocks.empty() && blocks.back().sum / blocks.back().count > block.sum / block.count;
           blocks.pop_back())
        block = {block.sum + blocks.back().sum, block.count + blocks.back().count};
      blocks.push_back(block);
    }
    std::size_t next = 0;
    for (const auto& [sum, count] : blocks) {
      for (const auto end = next + static_cast<std::size_t>(count); next < end; ++next)
        slots_[layer[next]].y = sum / count + offsets[next];
    }
  }

  [[nodiscard]] Layout measure() const {
    Layout layout;
    if (slots_.empty()) return layout;
    const auto [top, bottom] = std::ranges::minmax(slots_ | std::views::transform(&Slot::y));
    constexpr int pitch = Layout::node_width + Layout::layer_gap;
    const auto point = [&](std::size_t layer, double y) {
      return Point{margin + static_cast<int>(layer) * pitch,
                   margin + Layout::node_height / 2 + static_cast<int>(std::lround(y - top))};
    };
    for (std::size_t node = 0; node < lanes_.size(); ++node) {
      auto layer = node_layers_[node];
      layout.nodes.push_back(point(layer, slots_[node].y));
      auto& lanes = layout.lanes.emplace_back();
      for (const auto lane : lanes_[node]) lanes.push_back(point(++layer, slots_[lane].y));
    }
    const auto corner = point(layers_.size() - 1, bottom);
    layout.size = {corner.x + Layout::node_width + margin,
                   corner.y + Layout::node_height / 2 + margin};
    return layout;
  }

  std::vector<std::size_t> node_layers_;
  std::vector<Slot> slots_;  // The nodes come first.
  std::vector<std::vector<std::size_t>> lanes_;
  std::vector<std::vector<std::size_t>> layers_;
};

}  // namespace

Layout lay_out(const std::vector<std::set<std::size_t>>& inputs) {
  return Arranger(inputs).arrange();
}

}  // namespace pactline::core
