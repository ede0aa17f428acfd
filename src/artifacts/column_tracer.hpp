#pragma once

#include "artifacts/lineage.hpp"

namespace pactline::core {

struct TracedQuery {
  std::vector<ColumnInputs> columns;
  ColumnInputs influences;
};

/// The place of a column of a dataset.
using PlaceFinder = std::function<ColumnPlace(std::size_t dataset, std::size_t column)>;

TracedQuery trace_columns(const ir::RelPtr& query, const PlaceFinder& place_of);

}  // namespace pactline::core
