#pragma once

#include "ir/rel.hpp"

namespace pactline::core::ir {

/// A column of a dataset.
struct Origin {
  std::size_t dataset;
  std::size_t column;
};

/// What is true of a relation, whatever the data. A wrong fact would let bad rows through.
struct Facts {
  /// No two rows agree on all the columns of a key, even counting nulls as equal.
  std::vector<ColumnSet> keys;
  /// Each value of such a column is null, or is a value of its origin.
  std::map<ColumnId, Origin> origins;

  [[nodiscard]] bool is_unique(const ColumnSet& columns) const;
};

/// Gives a dataset's keys, as positions of its columns.
using DatasetKeys = std::function<std::vector<std::vector<std::size_t>>(std::size_t dataset)>;

Facts derive_facts(const RelPtr& rel, const DatasetKeys& dataset_keys);

/// Whether two evaluations on one snapshot must give the same rows.
bool is_repeatable(const RelPtr& rel, const DatasetKeys& dataset_keys);

/// A term of a join's condition of the form `left side's = right side's`.
struct Equality {
  ExprPtr left;
  ExprPtr right;
};
std::optional<Equality> as_equality(const ExprPtr& term, const Rel& left, const Rel& right);

}  // namespace pactline::core::ir
