#pragma once

#include <cstdint>
#include <string>

#include "pactline/core/array.hpp"

/// Cells to and from the values of a program or an Arrow array, whose ranges are not Pactline's.
namespace pactline::core {

/// Throws ValueError if the cell is null, or holds another type.
template <class T>
const T& held_in(const Cell& cell) {
  if (const auto* value = std::get_if<T>(&cell)) return *value;
  throw ValueError(is_null(cell) ? "is null" : "is not a value of its type");
}

/// A time, a timestamp or an interval, as ticks of so many nanoseconds. Throws ValueError if that
/// is not a whole number from `least` to `most`.
std::int64_t as_ticks(const Cell& cell, Int128 tick, std::int64_t least, std::int64_t most);

// What no value of the kind can stand for comes as text, which then breaks its contract.
Cell time_cell(Int128 nanoseconds, Kind kind, std::string& scratch);
Cell day_cell(std::int64_t day, std::string& scratch);
Cell array_cell(const Elements& elements, Kind element, std::string& scratch);

}  // namespace pactline::core
