#include "pactline/core/interval.hpp"

#include <re2/re2.h>

#include <array>
#include <cmath>
#include <limits>
#include <memory>
#include <set>

#include "pactline/core/format.hpp"
#include "pactline/core/temporal.hpp"
#include "pactline/core/text.hpp"
#include "pactline/core/value.hpp"

namespace pactline::core {
namespace {

constexpr int days_per_month = 30;
constexpr double seconds_per_day = 86'400;

struct Unit {
  std::string_view names;
  int months;
  int days;
  std::int64_t micros;
};
constexpr std::array units{Unit{"years?|yrs?|y", 12, 0, 0},
                           Unit{"months?|mons?", 1, 0, 0},
                           Unit{"weeks?|w", 0, 7, 0},
                           Unit{"days?|d", 0, 1, 0},
                           Unit{"hours?|hrs?|h", 0, 0, 3600 * micros_per_second},
                           Unit{"minutes?|mins?|m", 0, 0, 60 * micros_per_second},
                           Unit{"seconds?|secs?|s", 0, 0, micros_per_second},
                           Unit{"milliseconds?|ms", 0, 0, 1000},
                           Unit{"microseconds?|us", 0, 0, 1}};
constexpr std::string_view amount = "[+-]?[0-9]{1,18}(?:[.][0-9]{1,6})?";
constexpr std::string_view clock =
    "([+-]?)([0-9]{1,9}):([0-5][0-9])(?::([0-5][0-9](?:[.][0-9]{1,6})?))?";

Int128 whole(double number) {
  if (!(std::abs(number) < 1e19)) throw ValueError("interval out of range");
  return static_cast<Int128>(number);
}

double to_micros(double seconds) { return std::nearbyint(seconds * 1e6) / 1e6; }

template <class Scale>
Interval scaled(Interval interval, Scale scale) {
  const double months = scale(interval.months);
  const double days = scale(interval.days);
  const double spilled_days = to_micros((months - std::trunc(months)) * days_per_month);
  const double seconds = to_micros(
      (days - std::trunc(days) + spilled_days - std::trunc(spilled_days)) * seconds_per_day);
  const double more_days = std::trunc(seconds / seconds_per_day);
  const double micros =
      scale(static_cast<double>(interval.micros)) + (seconds - more_days * seconds_per_day) * 1e6;
  return make_interval(whole(months), whole(days) + whole(more_days) + whole(spilled_days),
                       whole(std::nearbyint(micros)));
}

struct Sum {
  Int128 months = 0;
  Int128 days = 0;
  Int128 micros = 0;

  void add(std::string_view number, const Unit& unit) {
    const auto millionths = to_decimal(*parse_numeral(number), 6, Rounding::exact)->units;
    const Int128 count = millionths / 1'000'000;
    const double fraction = static_cast<double>(millionths % 1'000'000) / 1e6;
    months += count * unit.months;
    days += count * unit.days;
    micros +=
        count * unit.micros + whole(std::nearbyint(fraction * static_cast<double>(unit.micros)));
    if (unit.months > 1) months += whole(std::nearbyint(fraction * unit.months));
    const double more_days = fraction * (unit.months == 1 ? days_per_month : unit.days);
    days += whole(more_days);
    micros += whole(std::nearbyint((more_days - std::trunc(more_days)) * micros_per_day));
  }
};

const Unit& unit_named(const std::string& name) {
  static const auto patterns =
      map_to_vector(units, [](const Unit& unit) { return std::make_shared<RE2>(unit.names); });
  std::size_t at = 0;
  while (!RE2::FullMatch(name, *patterns.at(at))) ++at;
  return units[at];
}

}  // namespace

Int128 Interval::span() const {
  return (Int128{months} * days_per_month + days) * micros_per_day + micros;
}

Interval make_interval(Int128 months, Int128 days, Int128 micros) {
  const Interval made{static_cast<std::int32_t>(months), static_cast<std::int32_t>(days),
                      static_cast<std::int64_t>(micros)};
  if (made.months != months || made.days != days || made.micros != micros)
    throw ValueError("interval out of range");
  return made;
}

Interval multiply(Interval interval, double factor) {
  return scaled(interval, [&](double part) { return part * factor; });
}

Interval divide(Interval interval, double divisor) {
  if (divisor == 0) throw ValueError("division by zero");
  return scaled(interval, [&](double part) { return part / divisor; });
}

std::string interval_pattern() {
  const auto names =
      join(map_to_vector(units, [](const Unit& unit) { return std::string(unit.names); }), "|");
  return fmt("(?:(?:{0} *(?:{1}) +)*(?:{0} *(?:{1})|{2}))(?: +ago)?", amount, names, clock);
}

std::optional<Interval> parse_interval(std::string_view text) try {
  static const RE2 whole_text(interval_pattern());
  static const RE2 term(fmt("({}) *([a-z]+) *", amount));
  static const RE2 time_of_day(clock);
  const auto folded = fold(text);
  if (!RE2::FullMatch(folded, whole_text)) return std::nullopt;
  Sum sum;
  std::set<const Unit*> seen;
  std::string_view rest = folded;
  for (std::string number, name; RE2::Consume(&rest, term, &number, &name);) {
    if (!seen.insert(&unit_named(name)).second) return std::nullopt;
    sum.add(number, unit_named(name));
    // A fraction of a second counts as its milliseconds and microseconds.
    const bool takes_rest = &unit_named(name) == &unit_named("s") && number.contains('.');
    if (takes_rest &&
        !(seen.insert(&unit_named("ms")).second && seen.insert(&unit_named("us")).second))
      return std::nullopt;
  }
  if (std::string sign, hours, minutes, seconds;
      RE2::Consume(&rest, time_of_day, &sign, &hours, &minutes, &seconds)) {
    if (!seen.empty() && (*seen.rbegin())->micros != 0) return std::nullopt;
    sum.add(sign + hours, unit_named("h"));
    sum.add(sign + minutes, unit_named("m"));
    sum.add(sign + "0" + seconds, unit_named("s"));
  }
  const int direction = folded.ends_with("ago") ? -1 : 1;
  return make_interval(sum.months * direction, sum.days * direction, sum.micros * direction);
} catch (const ValueError&) {
  return std::nullopt;
}

std::string to_string(Interval interval) {
  Names parts;
  bool after_negative = false;
  const auto add = [&](int count, std::string_view unit) {
    if (count == 0) return;
    parts.push_back(fmt("{}{} {}{}", after_negative && count > 0 ? "+" : "", count, unit,
                        count == 1 ? "" : "s"));
    after_negative = count < 0;
  };
  add(interval.months / 12, "year");
  add(interval.months % 12, "mon");
  add(interval.days, "day");
  if (interval.micros != 0 || parts.empty()) {
    auto time =
        format_time(std::abs(std::max(interval.micros, -std::numeric_limits<std::int64_t>::max())));
    if (time.contains('.')) time.erase(time.find_last_not_of('0') + 1);
    parts.push_back((interval.micros < 0 ? "-" : after_negative ? "+" : "") + time);
  }
  return join(parts, " ");
}

}  // namespace pactline::core
