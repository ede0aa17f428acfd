#pragma once

#include "ir/rel.hpp"
#include "pactline/core/diagnostic.hpp"

namespace pactline::core {

/// Warns of each division like `sum(flag) / count(*)`. It drops the fraction, as in PostgreSQL,
/// where the same over 64-bit integers would keep it.
void warn_of_truncated_sums(const ir::RelPtr& query, Diagnostics& warnings);

}  // namespace pactline::core
