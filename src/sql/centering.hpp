#pragma once

#include "ir/rel.hpp"

namespace pactline::core::sql {

/// Moves the inputs of each variance, covariance and correlation towards zero, which changes none
/// of them. An engine that keeps a running mean would otherwise lose the last digits of values that
/// are large and close together, as times in seconds are.
ir::RelPtr center_statistics(const ir::RelPtr& rel);

}  // namespace pactline::core::sql
