#pragma once

#include "files/records.hpp"

namespace pactline::core {

/// JSON Lines: an object on each line.
std::unique_ptr<Records> json_records(const FileInput& input, const Contract& contract);
/// The keys of all its objects, in the order in which they first come.
Names json_columns(const FileInput& input);

}  // namespace pactline::core
