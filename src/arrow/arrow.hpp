#pragma once

#include <memory>

#include "pactline/core/arrow_abi.h"
#include "pactline/core/rows.hpp"

/// The Arrow C stream interface. DuckDB's converters would cut nanoseconds off an instant.
namespace pactline::core {

/// Takes the stream over, even if it throws for a column of a type that no contract has.
std::unique_ptr<RowStream> import_arrow(ArrowArrayStream* stream);
/// The same for what a driver gives. It may have no columns, one of another type is all null, and a
/// decimal of 256 bits comes as text.
std::unique_ptr<RowStream> import_any_arrow(ArrowArrayStream* stream);

struct ArrowStyle {
  /// Adds the elements of one array to a column.
  void (*add_elements)(std::string_view array, ColumnValues& elements);
  /// Data frames have no intervals. One with months is then an error.
  bool has_durations = false;
};

void export_arrow(std::shared_ptr<RowStream> rows, ArrowArrayStream* out);
void export_arrow(std::shared_ptr<RowStream> rows, ArrowArrayStream* out, const ArrowStyle& style);

}  // namespace pactline::core
