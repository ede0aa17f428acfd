#pragma once

#include "bind/dataset.hpp"

namespace pactline::core {

/// The rule that each row of one dataset has its parent in another, or in itself.
Rule bind_reference(const ForeignKeySpec& spec, const Datasets& datasets, std::size_t child,
                    std::size_t parent);

}  // namespace pactline::core
