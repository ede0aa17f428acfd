#pragma once

#include "files/records.hpp"

namespace pactline::core {

std::unique_ptr<Records> parquet_records(FileInput& input, const Contract& contract);
std::vector<FileColumn> parquet_columns(FileInput& input);

}  // namespace pactline::core
