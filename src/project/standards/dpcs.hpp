#pragma once

#include "project/standards/importer.hpp"

namespace pactline::core {

/// The nodes of a DPCS pipeline. The contracts and the transformations that they use are added to
/// the project, unless it has them from the same files.
std::vector<Node> read_dpcs(const Reference& path, const Folder& folder, Importer& importer);

}  // namespace pactline::core
