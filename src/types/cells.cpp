#include "pactline/core/cells.hpp"

#include <algorithm>

#include "pactline/core/convert.hpp"
#include "pactline/core/format.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core {
namespace {

constexpr std::int64_t nanos_per_micro = 1000;

/// With nine places, which no reader takes.
std::string too_fine(std::int64_t micros, int nanos, Kind kind) {
  if (kind == Kind::interval) return fmt("{} microseconds and {} nanoseconds", micros, nanos);
  const auto fraction = time_of(micros) % micros_per_second;
  const auto whole =
      kind == Kind::time ? format_time(micros - fraction) : format_timestamp(micros - fraction);
  return fmt("{}.{:06}{:03}{}", whole, fraction, nanos, kind == Kind::timestamptz ? "+00:00" : "");
}

}  // namespace

std::int64_t as_ticks(const Cell& cell, Int128 tick, std::int64_t least, std::int64_t most) {
  const auto* interval = std::get_if<Interval>(&cell);
  if (interval != nullptr && interval->months != 0)
    throw ValueError("has months, which a std::chrono::duration cannot hold");
  const Int128 nanos =
      (interval != nullptr ? interval->span() : held_in<std::int64_t>(cell)) * nanos_per_micro;
  if (nanos % tick != 0) throw ValueError("is finer than its C++ type");
  if (nanos / tick < least || nanos / tick > most)
    throw ValueError("is outside the range of its C++ type");
  return static_cast<std::int64_t>(nanos / tick);
}

Cell time_cell(Int128 nanoseconds, Kind kind, std::string& scratch) {
  const auto rest =
      static_cast<int>((nanoseconds % nanos_per_micro + nanos_per_micro) % nanos_per_micro);
  const Int128 wide = (nanoseconds - rest) / nanos_per_micro;
  const auto micros = static_cast<std::int64_t>(wide);
  const bool is_in_range =
      micros == wide && (kind == Kind::interval ||
                         (kind == Kind::time ? day_of(micros) == 0 : is_valid_day(day_of(micros))));
  if (!is_in_range) return std::string_view(scratch = "out of range");
  if (rest != 0) return std::string_view(scratch = too_fine(micros, rest, kind));
  return kind == Kind::interval ? Cell(Interval{.micros = micros}) : Cell(micros);
}

Cell day_cell(std::int64_t day, std::string& scratch) {
  return is_valid_day(day) ? Cell(day) : Cell(std::string_view(scratch = "out of range"));
}

Cell array_cell(const Elements& elements, Kind element, std::string& scratch) {
  const bool is_valid =
      std::ranges::all_of(elements, [](const auto& text) { return !text || is_text(*text); });
  return std::string_view(scratch = is_valid ? array_of(elements, element)
                                             : "an array with text that is not UTF-8");
}

}  // namespace pactline::core
