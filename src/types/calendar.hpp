#pragma once

#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <string_view>

#include "pactline/core/value.hpp"

/// Arithmetic on dates and times, as PostgreSQL does it in UTC. Functions throw ValueError where a
/// result would leave the years 1 to 9999.
namespace pactline::core {

/// A timestamp's parts.
struct Civil {
  explicit Civil(std::int64_t timestamp);

  std::int64_t day_number;
  std::int64_t time;
  int year;
  int month;
  int day;

  [[nodiscard]] int hour() const;
  [[nodiscard]] int minute() const;
  /// Within the minute.
  [[nodiscard]] std::int64_t micros() const;
  [[nodiscard]] int day_of_week() const;  // Sunday is 0.
  [[nodiscard]] int day_of_year() const;
  /// The Thursday of its ISO week, whose year is the week's.
  [[nodiscard]] Civil iso_thursday() const;
};

std::int64_t checked_day(Int128 day);
std::int64_t checked_timestamp(Int128 timestamp);
std::int64_t make_date(std::int64_t year, std::int64_t month, std::int64_t day);

/// Months first, stopping at the end of a shorter month; then days; then the time.
std::int64_t shift(std::int64_t timestamp, Interval by);
/// Days and time.
Interval elapsed(std::int64_t to, std::int64_t from);
/// Years, months, days and time.
Interval age(std::int64_t to, std::int64_t from);

/// The usual spelling of a field such as `years`. Empty if there is no such field.
std::string field_name(std::string_view written);
/// How many decimal places `extract` gives. Nothing if the kind has no such field.
std::optional<int> field_scale(std::string_view field, Kind kind);
Decimal extract(std::string_view field, const Cell& value, Kind kind);
bool can_truncate_to(std::string_view field);
std::int64_t truncate(std::string_view field, std::int64_t timestamp);

/// Whether a name is UTC, or is in the IANA database with a `/` in it. Engines read others
/// differently.
bool is_time_zone(std::string_view name);
std::int64_t to_local(std::int64_t instant, std::string_view zone);
/// For a time that is skipped or comes twice, says so instead.
std::expected<std::int64_t, std::string> only_instant(std::int64_t local, std::string_view zone);
/// An ambiguous time takes the later instant, and a skipped one the offset from before the gap.
std::int64_t to_instant(std::int64_t local, std::string_view zone);

}  // namespace pactline::core
