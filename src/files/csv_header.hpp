#pragma once

#include <algorithm>
#include <functional>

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

// What finding a header shares with guessing one.

constexpr std::size_t most_title_rows = 50;

/// A row near the top of a file.
struct HeaderCandidate {
  char delimiter = ',';
  std::int64_t line = 0;
  std::int64_t rows_above = 0;
  Names cells;
  const char* past_limit = nullptr;
  bool follows_gap = false;  // The row above it is blank.

  [[nodiscard]] std::size_t named_width() const {
    return cells.rend() -
           std::find_if_not(cells.rbegin(), cells.rend(), std::mem_fn(&std::string::empty));
  }
};

/// Those to try, in order.
std::string delimiters_of(const FileInput& input);
/// Calls `visit` with each row that is not blank, from any `header_line` on, until it returns
/// false.
void each_candidate(const FileInput& input, char delimiter,
                    const std::function<bool(HeaderCandidate)>& visit);
/// Throws unless the row exists, and is text.
void require_text(const HeaderCandidate& row, const FileInput& input);
CsvHeader header_from(const HeaderCandidate& row, const FileInput& input);
/// Adds where the contract's columns are. Throws if one is missing.
CsvHeader with_columns(CsvHeader header, const FileInput& input, const Contract& contract);

}  // namespace pactline::core
