#pragma once

#include "files/csv_header.hpp"

namespace pactline::core {

/// With no contract to go by: the delimiter, and the row of column names. Throws if another row
/// could be the header, since to take the wrong one would lose a row or rename a column.
CsvHeader guess_header(const FileInput& input);

}  // namespace pactline::core
