#pragma once

#include <functional>

#include "ir/rel.hpp"

namespace pactline::core::ir {

/// Where the values of an integer or a decimal lie, unless they are null. Both ends are included.
/// A wrong range would let bad rows through.
struct Range {
  std::optional<Decimal> least;
  std::optional<Decimal> most;

  /// Whether a condition is a bound on `column` that all of these values keep.
  [[nodiscard]] bool keeps(const ExprPtr& condition, ColumnId column) const;
};

/// What conditions that are never false say of a column.
Range range_under(const Exprs& conditions, const Column& column);

/// Gives the range of a dataset's column.
using DatasetRanges = std::function<Range(std::size_t dataset, std::size_t column)>;
Range range_of(const RelPtr& rel, ColumnId column, const DatasetRanges& dataset_ranges);

/// Whether one of the conditions holds a text column to values that `wanted`, a list, all has.
bool implies_list(const Exprs& conditions, const ExprPtr& wanted);

}  // namespace pactline::core::ir
