#include "types/calendar.hpp"

#include <algorithm>
#include <chrono>
#include <map>

#include "pactline/core/format.hpp"
#include "pactline/core/temporal.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core {
namespace {

namespace chrono = std::chrono;

int month_length(int year, int month) {
  return static_cast<int>(static_cast<unsigned>((chrono::year(year) / month / chrono::last).day()));
}

std::int64_t day_number_of(int year, int month, int day) {
  return chrono::sys_days(chrono::year(year) / month / day).time_since_epoch().count();
}

bool is_among(std::string_view field, std::initializer_list<std::string_view> fields) {
  return std::ranges::contains(fields, field);
}

bool is_clock_field(std::string_view field) {
  return is_among(field, {"hour", "minute", "second", "milliseconds", "microseconds"});
}

Decimal clock_field(std::string_view field, std::int64_t time) {
  if (field == "hour") return {time / micros_per_hour};
  if (field == "minute") return {time / micros_per_minute % 60};
  return {time % micros_per_minute, field == "second" ? 6 : field == "milliseconds" ? 3 : 0};
}

Decimal interval_field(std::string_view field, Interval interval) {
  if (is_clock_field(field)) return clock_field(field, interval.micros);
  if (field == "year") return {interval.months / 12};
  if (field == "month") return {interval.months % 12};
  if (field == "day") return {interval.days};
  const Int128 quarter_days =
      Int128{interval.months / 12} * 1461 + (Int128{interval.months % 12} * 30 + interval.days) * 4;
  return {quarter_days * (micros_per_day / 4) + interval.micros, 6};
}

int calendar_field(std::string_view field, const Civil& at) {
  if (field == "year") return at.year;
  if (field == "month") return at.month;
  if (field == "day") return at.day;
  if (field == "quarter") return (at.month + 2) / 3;
  if (field == "dow") return at.day_of_week();
  if (field == "isodow") return (at.day_of_week() + 6) % 7 + 1;
  if (field == "doy") return at.day_of_year();
  if (field == "week") return (at.iso_thursday().day_of_year() + 6) / 7;
  if (field == "isoyear") return at.iso_thursday().year;
  return field == "decade" ? at.year / 10 : (at.year + 99) / 100;
}

const chrono::time_zone* find_zone(std::string_view name) {
  static const auto zones = [] {
    std::map<std::string, const chrono::time_zone*> found;
    const auto& database = chrono::get_tzdb();
    const auto add = [&](std::string_view known) {
      if (known.contains('/') || known == "UTC") found[fold(known)] = database.locate_zone(known);
    };
    for (const auto& zone : database.zones) add(zone.name());
    for (const auto& link : database.links) add(link.name());
    return found;
  }();
  const auto found = zones.find(fold(name));
  return found == zones.end() ? nullptr : found->second;
}

const chrono::time_zone& zone_named(std::string_view name) {
  if (const auto* zone = find_zone(name)) return *zone;
  throw ValueError(fmt("\"{}\" is not a time zone like Europe/Oslo", take_code_points(name, 60)));
}

chrono::seconds whole_seconds(std::int64_t micros) {
  return chrono::seconds(floor_divide(micros, micros_per_second));
}

}  // namespace

Civil::Civil(std::int64_t timestamp) : day_number(day_of(timestamp)), time(time_of(timestamp)) {
  const chrono::year_month_day date{chrono::sys_days(chrono::days(day_number))};
  year = static_cast<int>(date.year());
  month = static_cast<int>(static_cast<unsigned>(date.month()));
  day = static_cast<int>(static_cast<unsigned>(date.day()));
}

int Civil::hour() const { return static_cast<int>(time / micros_per_hour); }
int Civil::minute() const { return static_cast<int>(time / micros_per_minute % 60); }
std::int64_t Civil::micros() const { return time % micros_per_minute; }
int Civil::day_of_week() const { return static_cast<int>((day_number % 7 + 11) % 7); }
int Civil::day_of_year() const {
  return static_cast<int>(day_number - day_number_of(year, 1, 1)) + 1;
}
Civil Civil::iso_thursday() const {
  return Civil((day_number - (day_of_week() + 6) % 7 + 3) * micros_per_day);
}

std::int64_t checked_day(Int128 day) {
  if (day < first_day || day > last_day) throw ValueError("a date is outside the years 1 to 9999");
  return static_cast<std::int64_t>(day);
}

std::int64_t checked_timestamp(Int128 timestamp) {
  checked_day(timestamp / micros_per_day - (timestamp % micros_per_day < 0 ? 1 : 0));
  return static_cast<std::int64_t>(timestamp);
}

std::int64_t make_date(std::int64_t year, std::int64_t month, std::int64_t day) {
  const bool has_month = year >= 1 && year <= 9999 && month >= 1 && month <= 12;
  if (!has_month || day < 1 ||
      day > month_length(static_cast<int>(year), static_cast<int>(month))) {
    throw ValueError(fmt("there is no date {}-{:02}-{:02}", year, month, day));
  }
  return day_number_of(static_cast<int>(year), static_cast<int>(month), static_cast<int>(day));
}

std::int64_t shift(std::int64_t timestamp, Interval by) {
  const Civil start(timestamp);
  const std::int64_t months = start.year * 12L + start.month - 1 + by.months;
  constexpr int farthest_year = 30'000;  // Days may still bring it back.
  const int year = static_cast<int>(
      std::clamp<std::int64_t>(floor_divide(months, 12), -farthest_year, farthest_year));
  const int month = static_cast<int>(months - floor_divide(months, 12) * 12) + 1;
  const auto day = day_number_of(year, month, std::min(start.day, month_length(year, month)));
  return checked_timestamp((Int128{day} + by.days) * micros_per_day + start.time + by.micros);
}

Interval elapsed(std::int64_t to, std::int64_t from) {
  return make_interval(0, (to - from) / micros_per_day, (to - from) % micros_per_day);
}

Interval age(std::int64_t to, std::int64_t from) {
  const Civil later(std::max(to, from));
  const Civil earlier(std::min(to, from));
  int months = (later.year - earlier.year) * 12 + later.month - earlier.month;
  int days = later.day - earlier.day;
  auto time = later.time - earlier.time;
  if (time < 0) {
    time += micros_per_day;
    --days;
  }
  for (; days < 0; --months) days += month_length(earlier.year, earlier.month);
  const int sign = to < from ? -1 : 1;
  return {months * sign, days * sign, time * sign};
}

std::string field_name(std::string_view written) {
  auto name = fold(written);
  if (is_among(name, {"millisecond", "microsecond"})) name += 's';
  if (is_among(name,
               {"years", "months", "weeks", "days", "hours", "minutes", "seconds", "decades"}))
    name.pop_back();
  return field_scale(name, Kind::timestamp) ? name : "";
}

std::optional<int> field_scale(std::string_view field, Kind kind) {
  if (field == "epoch") return kind == Kind::date ? 0 : 6;
  if (is_clock_field(field))
    return kind == Kind::date ? std::nullopt : std::optional(clock_field(field, 0).scale);
  if (is_among(field, {"year", "month", "day"}))
    return kind == Kind::time ? std::nullopt : std::optional(0);
  const bool is_calendar =
      is_among(field, {"quarter", "dow", "isodow", "doy", "week", "isoyear", "decade", "century"});
  return is_calendar && is_point_in_time(kind) ? std::optional(0) : std::nullopt;
}

Decimal extract(std::string_view field, const Cell& value, Kind kind) {
  if (kind == Kind::interval) return interval_field(field, std::get<Interval>(value));
  const auto timestamp = std::get<std::int64_t>(value) * (kind == Kind::date ? micros_per_day : 1);
  if (field == "epoch")
    return kind == Kind::date ? Decimal{timestamp / micros_per_second} : Decimal{timestamp, 6};
  return is_clock_field(field) ? clock_field(field, time_of(timestamp))
                               : Decimal{calendar_field(field, Civil(timestamp))};
}

bool can_truncate_to(std::string_view field) {
  return is_clock_field(field) || is_among(field, {"year", "quarter", "month", "week", "day"});
}

std::int64_t truncate(std::string_view field, std::int64_t timestamp) {
  static const std::map<std::string_view, std::int64_t> steps{
      {"microseconds", 1},           {"milliseconds", 1000},    {"second", micros_per_second},
      {"minute", micros_per_minute}, {"hour", micros_per_hour}, {"day", micros_per_day}};
  if (const auto step = steps.find(field); step != steps.end())
    return floor_divide(timestamp, step->second) * step->second;
  const Civil at(timestamp);
  if (field == "week") return (at.iso_thursday().day_number - 3) * micros_per_day;
  const int month = field == "year"      ? 1
                    : field == "quarter" ? (at.month - 1) / 3 * 3 + 1
                                         : at.month;
  return day_number_of(at.year, month, 1) * micros_per_day;
}

bool is_time_zone(std::string_view name) { return find_zone(name) != nullptr; }

std::int64_t to_local(std::int64_t instant, std::string_view zone) {
  const auto offset = zone_named(zone).get_info(chrono::sys_seconds(whole_seconds(instant))).offset;
  return checked_timestamp(instant + offset.count() * micros_per_second);
}

std::expected<std::int64_t, std::string> only_instant(std::int64_t local, std::string_view zone) {
  const auto found = zone_named(zone).get_info(chrono::local_seconds(whole_seconds(local)));
  if (found.result == chrono::local_info::unique)
    return local - found.first.offset.count() * micros_per_second;
  return std::unexpected(
      fmt("{} in {}, where the clocks changed",
          found.result == chrono::local_info::ambiguous ? "came twice" : "never came", zone));
}

// This follows from the offsets a day before and a day after, as in PostgreSQL.
std::int64_t to_instant(std::int64_t local, std::string_view zone) {
  const auto& rules = zone_named(zone);
  const chrono::sys_seconds as_utc(whole_seconds(local));
  const auto before = rules.get_info(as_utc - chrono::days(1)).offset;
  const auto after = rules.get_info(as_utc + chrono::days(1)).offset;
  const auto offset = rules.get_info(as_utc - after).offset == after ? after : before;
  return checked_timestamp(local - offset.count() * micros_per_second);
}

}  // namespace pactline::core
