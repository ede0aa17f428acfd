#pragma once

#include "model/project.hpp"
#include "project/reading.hpp"

namespace pactline::core {

/// The keys of an extract or a step: its own, and those that `read_invalid_rows` reads.
Names checked_node_keys(Names own);
void read_invalid_rows(yaml::Section& section, Node& node);

/// `10`, or `"0.5%"`
RowLimit as_row_limit(const yaml::Node& node);

}  // namespace pactline::core
