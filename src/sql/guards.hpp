#pragma once

#include "ir/rel.hpp"

namespace pactline::core::sql {

/// People guard a division or a cast with a condition: earlier in the same AND or OR, in a FILTER,
/// or in the query that it reads. Engines feel free to reorder all of those. This makes them not.
ir::RelPtr keep_guards(const ir::RelPtr& query);

}  // namespace pactline::core::sql
