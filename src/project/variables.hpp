#pragma once

#include <filesystem>

#include "base/hidden_values.hpp"
#include "model/profile.hpp"
#include "project/yaml.hpp"

namespace pactline::core {

/// `node` with every `${NAME}` and `${file:path}` replaced, and `$${` turned into `${`.
/// A variable that has no value stays as it is and is added to `unset`.
yaml::NodePtr expand_variables(const yaml::NodePtr& node, const std::filesystem::path& folder,
                               UnsetVariables& unset);

/// The variables of one text that are set.
std::vector<Variable> variables_in(const yaml::Node& scalar, const std::filesystem::path& folder);

}  // namespace pactline::core
