#pragma once

#include "project/standards/imported_rules.hpp"

namespace pactline::core {

/// Reads the `logicalTypeOptions` of a property, and what is nested in it, into rules.
void read_odcs_options(const yaml::Node& property, ColumnSpec& column, ImportedRules& rules);

}  // namespace pactline::core
