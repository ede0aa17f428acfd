#pragma once

#include "ir/rel.hpp"

namespace pactline::core::sql {

/// Rewrites a query for an engine that turns each subquery into a join.
ir::RelPtr prepare_joined_subqueries(ir::RelPtr query);

}  // namespace pactline::core::sql
