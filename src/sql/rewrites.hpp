#pragma once

#include "sql/dialect.hpp"

namespace pactline::sql {

/// The same query, without the constructs that an engine's capabilities exclude.
ir::RelPtr lower(const ir::RelPtr& query, const Capabilities& capabilities);

}  // namespace pactline::sql
