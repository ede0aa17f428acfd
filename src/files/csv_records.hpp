#pragma once

#include "files/records.hpp"

namespace pactline::core {

std::unique_ptr<Records> csv_records(const FileInput& input, const Contract& contract);
/// Sets the asset's delimiter, if the names alone would not find it again.
Names csv_columns(FileInput& input);

}  // namespace pactline::core
