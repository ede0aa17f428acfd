#pragma once

#include "project/standards/imported_rules.hpp"

namespace pactline::core {

/// Reads one item of a `quality` list, once the contract has its columns. `column` is null for the
/// table's own list.
void read_odcs_quality(const yaml::Node& rule, ColumnSpec* column, ImportedRules& rules);

}  // namespace pactline::core
