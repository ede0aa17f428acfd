#pragma once

#include "ir/rel.hpp"

namespace pactline::sql {

/// Rewrites one operator for an engine that turns each subquery into a join.
ir::RelPtr prepare_joined_subqueries(const ir::RelPtr& rel);

}  // namespace pactline::sql
