#pragma once

#include "plan/plan.hpp"

/// Queries that set the rows of a load's staging table beside the live rows of its sink.
namespace pactline::core {

/// Some columns of either table. Each call gives new column ids.
ir::RelPtr live_rows(const Write& write, const Names& columns);
ir::RelPtr staged_rows(const Write& write, const Names& columns);
/// The live rows that the load replaces: all of them, the current versions, or whole partitions.
ir::RelPtr replaced_rows(const Write& write, const Names& columns);
/// Under `delete_insert`, the live rows of the other partitions.
ir::RelPtr untouched_rows(const Write& write, const Names& columns);

ir::RelPtr select_columns(const ir::RelPtr& rows, const Names& columns);
/// The rows whose `key` is in `other`, or is not.
ir::RelPtr with_partner(const ir::RelPtr& rows, const ir::RelPtr& other, const Names& key);
ir::RelPtr without_partner(const ir::RelPtr& rows, const ir::RelPtr& other, const Names& key);

}  // namespace pactline::core
