#pragma once

#include "project/standards/importer.hpp"

namespace pactline::core {

/// The transformation that a DTCS file describes. Its ports' contracts are added to the project.
/// `own` is the project's entry for it, whose SQL stands in for the file's logic, or null.
Transformation read_dtcs(const Reference& path, const Folder& folder, const yaml::Entry* own,
                         Importer& importer);

}  // namespace pactline::core
