#pragma once

#include <map>
#include <set>
#include <vector>

namespace pactline::core {

struct Point {
  int x = 0;
  int y = 0;
};

/// A graph drawn in layers, from left to right.
struct Layout {
  static constexpr int node_width = 176;
  static constexpr int node_height = 50;
  static constexpr int layer_gap = 44;

  std::vector<Point> nodes;  // The middle of each one's left side.
  /// Where the edges from a node enter each layer that they pass. They share those lanes.
  std::vector<std::vector<Point>> lanes;
  Point size;
};

/// `inputs` has, for each node, earlier ones.
Layout lay_out(const std::vector<std::set<std::size_t>>& inputs);

}  // namespace pactline::core
