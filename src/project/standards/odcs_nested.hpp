#pragma once

#include "project/standards/imported_rules.hpp"

namespace pactline::core {

/// Adds checks for the `properties` and the `items` inside a column, as SQL over its JSON or its
/// array.
void read_odcs_nested(const yaml::Node& property, const ColumnSpec& column, ImportedRules& rules);

/// `path` names the property in the rules' names.
void refuse_unknown_options(const yaml::Node& property, const std::string& path,
                            ImportedRules& rules);

}  // namespace pactline::core
