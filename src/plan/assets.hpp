#pragma once

#include "driver/engines.hpp"
#include "model/project.hpp"
#include "pactline/core/engine.hpp"

namespace pactline::core {

/// Reports each asset that the nodes need and the profile lacks, or cannot use in that way.
void check_assets(const Project& project, const Profile& profile, const Engines& engines,
                  Diagnostics& diagnostics);

}  // namespace pactline::core
