#pragma once

#include "plan/draft.hpp"

namespace pactline::core {

/// For a load of the dataset at `index` into `sink`.
Safeguards plan_safeguards(const Datasets& datasets, std::size_t index, const Reference& sink,
                           const Draft& draft);

/// For each dataset whose dropped rows would be missing from the one at `index`.
std::vector<DroppedKeys> find_dropped_keys(const Datasets& datasets, std::size_t index);

}  // namespace pactline::core
