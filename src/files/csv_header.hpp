#pragma once

#include "files/csv_splitter.hpp"

namespace pactline::core {

struct CsvHeader {
  CsvDialect dialect;
  std::int64_t line = 0;
  std::int64_t title_rows = 0;
  Names names;                         // With the empty ones.
  std::vector<std::size_t> positions;  // Of each of the contract's columns.
  Names extra;                         // Columns that the contract does not have.
  std::size_t named_width = 0;         // Without the empty cells at its end.
};

/// Finds the row that names the contract's columns, and with it the delimiter. Throws if there is
/// none.
CsvHeader find_header(const FileInput& input, const Contract& contract);

/// With no contract to go by: the delimiter and the row that the most rows below agree with.
CsvHeader guess_header(const FileInput& input);

}  // namespace pactline::core
