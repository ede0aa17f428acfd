#pragma once

#include "bind/pipeline.hpp"

namespace pactline::core {

/// Turns the relationships of each dataset's contract into references to the node that has the
/// other contract, or else into unchecked rules. It may reorder the datasets.
void bind_relationships(Pipeline& pipeline);

}  // namespace pactline::core
