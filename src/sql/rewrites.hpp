#pragma once

#include "ir/rel.hpp"
#include "pactline/core/dialect.hpp"

namespace pactline::core::sql {

/// The same query, without the constructs that an engine's capabilities exclude.
ir::RelPtr lower(const ir::RelPtr& query, const Capabilities& capabilities);

}  // namespace pactline::core::sql
