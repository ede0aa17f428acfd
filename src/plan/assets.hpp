#pragma once

#include "driver/engine.hpp"
#include "model/project.hpp"

namespace pactline {

/// Reports each asset that the nodes need and the profile lacks, or cannot use in that way.
void check_assets(const Project& project, const Profile& profile, const Engines& engines,
                  Diagnostics& diagnostics);

}  // namespace pactline
