#pragma once

#include "project/standards/imported_rules.hpp"

namespace pactline {

/// The keys that `logicalTypeOptions` has in some version. Other tools put them on the property.
const Names& odcs_option_keys();

/// Reads the `logicalTypeOptions` of a property, and what is nested in it, into rules.
void read_odcs_options(const yaml::Node& property, ColumnSpec& column, ImportedRules& rules);

}  // namespace pactline
