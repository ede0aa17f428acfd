#pragma once

#include "files/records.hpp"

namespace pactline {

std::unique_ptr<Records> parquet_records(FileInput& input, const Contract& contract);
std::vector<FileColumn> parquet_columns(FileInput& input);

}  // namespace pactline
