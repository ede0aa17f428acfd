#pragma once

#include "files/csv_records.hpp"

namespace pactline {

struct CsvHeader {
  std::int64_t line = 0;
  std::size_t skipped_rows = 0;        // Titles above it.
  std::vector<std::size_t> positions;  // Of each of the contract's columns.
  Names extra;                         // Columns that the contract does not have.
  std::size_t width = 0;
  std::size_t named_width = 0;  // Without the empty cells at its end.
};

/// Finds the row that names the contract's columns, and with it the delimiter. Leaves `records`
/// just after that row. Throws if there is none.
CsvHeader find_header(CsvRecords& records, const FileAsset& file, const Contract& contract);

}  // namespace pactline
