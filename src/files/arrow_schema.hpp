#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pactline::core {

/// Parquet has no type for a duration, so Arrow writes bare integers, and keeps their unit in a
/// schema of its own among the file's metadata.
struct ArrowColumn {
  std::string duration_unit;  // Of the column or its list's elements, like `seconds`. Often empty.
  bool nests_durations = false;  // In some other way.
};

/// One for each column, from the bytes of that schema. None if they are damaged.
std::vector<ArrowColumn> read_arrow_schema(std::string_view message);

}  // namespace pactline::core
