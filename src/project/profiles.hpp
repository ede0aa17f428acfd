#pragma once

#include <filesystem>
#include <optional>

#include "model/profile.hpp"
#include "project/yaml.hpp"

namespace pactline::core {

/// Checks the keys of every profile in `document`, and gives the one that `wanted` names, laid over
/// all that it extends: or else the default, or the only one. Nothing if there is none.
std::optional<yaml::Entry> choose_profile(const yaml::Node& document, const std::string& wanted,
                                          Diagnostics& diagnostics);

/// Relative paths start at `folder`.
Profile read_profile(const yaml::Entry& entry, const std::filesystem::path& folder,
                     Diagnostics& diagnostics);

}  // namespace pactline::core
