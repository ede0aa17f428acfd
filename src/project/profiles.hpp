#pragma once

#include <filesystem>
#include <optional>

#include "model/profile.hpp"
#include "project/yaml.hpp"

namespace pactline {

/// Checks the keys of every profile in `document`, and reads the one that `wanted` names: or else
/// the default, or the only one. Gives nothing if there is none, or after reporting a mistake.
std::optional<Profile> read_profile(const yaml::Node& document, const std::string& wanted,
                                    const std::filesystem::path& folder, Diagnostics& diagnostics);

}  // namespace pactline
