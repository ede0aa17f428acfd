#pragma once

#include "bind/pipeline.hpp"
#include "model/profile.hpp"

namespace pactline::core {

/// Gives each extract the `where` and the `query` that the profile has for its asset.
void bind_selections(Pipeline& pipeline, const Project& project, const Profile& profile,
                     const std::vector<Override>& overrides, Diagnostics& diagnostics);

}  // namespace pactline::core
