#pragma once

#include "ir/rel.hpp"

namespace pactline::core::sql {

/// An engine that turns subqueries into joins runs them for every row. This keeps one operator's
/// subqueries from failing in rows for which CASE or `coalesce` does not need them.
ir::RelPtr guard_joined_subqueries(const ir::RelPtr& rel);

}  // namespace pactline::core::sql
