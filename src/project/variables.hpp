#pragma once

#include <filesystem>

#include "model/profile.hpp"
#include "project/yaml.hpp"

namespace pactline::core {

/// `node` with every `${NAME}` and `${file:path}` replaced, and `$${` turned into `${`.
/// A variable that has no value stays as it is and is added to `unset`.
yaml::NodePtr expand_variables(const yaml::NodePtr& node, const std::filesystem::path& folder,
                               UnsetVariables& unset);

}  // namespace pactline::core
