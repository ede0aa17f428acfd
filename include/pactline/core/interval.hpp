#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "pactline/core/decimal.hpp"

namespace pactline::core {

/// A length of time. Months and days are kept apart, since their lengths depend on the calendar.
struct Interval {
  std::int32_t months = 0;
  std::int32_t days = 0;
  std::int64_t micros = 0;

  /// In microseconds, with months of 30 days. Intervals are compared by this.
  [[nodiscard]] Int128 span() const;
  friend std::weak_ordering operator<=>(const Interval& a, const Interval& b) {
    return a.span() <=> b.span();
  }
  bool operator==(const Interval&) const = default;
};

/// These throw ValueError if a part does not fit.
Interval make_interval(Int128 months, Int128 days, Int128 micros);
/// Fractions of months and days spill into the smaller units.
Interval multiply(Interval interval, double factor);
Interval divide(Interval interval, double divisor);

/// Reads `1 year 2 mons`, `1.5 hours`, `3 days 04:05:06` and `2 weeks ago`.
std::optional<Interval> parse_interval(std::string_view text);
/// A regular expression for the texts that `parse_interval` reads, without regard to case.
std::string interval_pattern();
/// As PostgreSQL prints it.
std::string to_string(Interval interval);

}  // namespace pactline::core
