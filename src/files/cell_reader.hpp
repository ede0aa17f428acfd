#pragma once

#include <expected>

#include "files/conventions.hpp"
#include "pactline/core/convert.hpp"

namespace pactline::core {

/// Gives the cells of one file the meaning that their columns' types say. It rounds nothing.
class CellReader {
 public:
  using Result = std::expected<Cell, std::string>;

  /// The input and the contract must outlive it.
  CellReader(FileInput& input, const Contract& contract);

  /// On failure, says what is wrong with the cell. Throws if its whole column is ambiguous. The
  /// value's bytes last until the next call.
  Result read(const RawCell& cell, const Type& type, std::size_t column);
  [[nodiscard]] bool is_null(const RawCell& cell, Kind kind) const;
  [[nodiscard]] const Conventions& conventions() const { return conventions_; }

 private:
  Result read_text(std::string_view text, const Type& type, std::size_t column);
  Result read_number(std::string_view text, const Type& type, std::size_t column);
  Result read_standard_number(std::string_view text, const Type& type);
  Result read_array(std::string_view text, const Type& element, std::size_t column);
  [[nodiscard]] Result in_own_zone(DateTime read, Kind kind, std::size_t column) const;
  Result read_point_in_time(std::string_view text, Kind kind, std::size_t column);
  std::expected<DateTime, std::string> read_date(std::string_view text, Kind kind,
                                                 std::size_t column);

  const CellStyle& style_;
  const std::vector<ColumnSpec>& columns_;
  Conventions conventions_;
  std::string scratch_;
};

}  // namespace pactline::core
