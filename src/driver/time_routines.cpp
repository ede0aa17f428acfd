#include <cmath>

#include "driver/routines.hpp"
#include "pactline/core/format.hpp"
#include "pactline/core/temporal.hpp"
#include "types/calendar.hpp"
#include "types/date_format.hpp"

namespace pactline::core {
namespace {

using ir::Fn;
using Args = Routine::Args;
using enum Kind;

std::int64_t count(const Cell& cell) { return std::get<std::int64_t>(cell); }
Interval span(const Cell& cell) { return std::get<Interval>(cell); }

/// For a routine whose result needs no bytes.
template <class Body>
Routine::Body plain(Body body) {
  return [body](Args args, std::string&) -> Cell { return body(args); };
}

Int128 to_micros(double seconds) {
  if (!(std::abs(seconds) < 1e13)) throw ValueError("a number of seconds is out of range");
  return static_cast<Int128>(std::nearbyint(seconds * 1e6));
}

Interval from_fields(Args args) {
  const auto field = [&](std::size_t at) -> Int128 { return count(args[at]); };
  return make_interval(
      field(0) * 12 + field(1), field(2) * 7 + field(3),
      (field(4) * 60 + field(5)) * 60 * micros_per_second + to_micros(std::get<double>(args[6])));
}

/// PostgreSQL moves to its own epoch before it rounds.
std::int64_t from_epoch(Args args) {
  constexpr std::int64_t year_2000 = 946'684'800;
  return checked_timestamp(to_micros(std::get<double>(args[0]) - year_2000) +
                           Int128{year_2000} * micros_per_second);
}

std::int64_t bin(Args args) {
  const auto stride = static_cast<std::int64_t>(span(args[0]).span());
  return checked_timestamp(count(args[2]) +
                           Int128{floor_divide(count(args[1]) - count(args[2]), stride)} * stride);
}

Interval combine(Interval a, Interval b, Int128 sign) {
  return make_interval(a.months + sign * b.months, a.days + sign * b.days,
                       a.micros + sign * b.micros);
}

Cell to_char(Args args, std::string& out) {
  thread_local std::pair<std::string, std::vector<FormatPart>> last;
  if (last.first != text_in(args[1]))
    last = {std::string(text_in(args[1])), parse_format(text_in(args[1])).value()};
  return out = format_with(last.second, count(args[0]));
}

void add_timestamp_routines(std::vector<Routine>& all, Kind kind) {
  const auto add = [&](const char* name, Fn function, std::vector<Kind> parameters, Kind result,
                       auto body) {
    all.push_back({fmt("{}_{}", to_string(kind), name), function, std::move(parameters), result,
                   plain(body)});
  };
  add("add", Fn::shift, {kind, interval}, kind,
      [](Args a) { return shift(count(a[0]), span(a[1])); });
  add("subtract", Fn::elapsed, {kind, kind}, interval,
      [](Args a) { return elapsed(count(a[0]), count(a[1])); });
  add("age", Fn::age, {kind, kind}, interval, [](Args a) { return age(count(a[0]), count(a[1])); });
  add("trunc", Fn::date_trunc, {string, kind}, kind,
      [](Args a) { return truncate(text_in(a[0]), count(a[1])); });
  add("bin", Fn::date_bin, {interval, kind, kind}, kind, bin);
  add("at_zone", Fn::at_time_zone, {string, kind}, kind == timestamp ? timestamptz : timestamp,
      [kind](Args a) {
        return (kind == timestamp ? to_instant : to_local)(count(a[1]), text_in(a[0]));
      });
}

}  // namespace

void add_time_routines(std::vector<Routine>& all) {
  add_timestamp_routines(all, timestamp);
  add_timestamp_routines(all, timestamptz);
  for (const Kind kind : {date, time, timestamp, timestamptz, interval}) {
    all.push_back(
        {to_string(kind) + "_extract", Fn::extract, {string, kind}, decimal, plain([kind](Args a) {
           return extract(text_in(a[0]), a[1], kind);
         })});
  }
  const auto add = [&](const char* name, Fn function, std::vector<Kind> parameters, Kind result,
                       auto body) {
    all.push_back({name, function, std::move(parameters), result, plain(body)});
  };
  add("date_add", Fn::add_days, {date, integer}, date,
      [](Args a) { return checked_day(Int128{count(a[0])} + count(a[1])); });
  add("date_subtract", Fn::days_between, {date, date}, integer,
      [](Args a) { return count(a[0]) - count(a[1]); });
  add("time_add", Fn::shift, {time, interval}, time,
      [](Args a) { return time_of(count(a[0]) + span(a[1]).micros % micros_per_day); });
  add("time_subtract", Fn::elapsed, {time, time}, interval,
      [](Args a) { return elapsed(count(a[0]), count(a[1])); });
  add("interval_add", Fn::add, {interval, interval}, interval,
      [](Args a) { return combine(span(a[0]), span(a[1]), 1); });
  add("interval_subtract", Fn::subtract, {interval, interval}, interval,
      [](Args a) { return combine(span(a[0]), span(a[1]), -1); });
  add("interval_minus", Fn::minus, {interval}, interval,
      [](Args a) { return combine({}, span(a[0]), -1); });
  add("interval_multiply", Fn::multiply_interval, {interval, floating}, interval,
      [](Args a) { return multiply(span(a[0]), std::get<double>(a[1])); });
  add("interval_divide", Fn::divide_interval, {interval, floating}, interval,
      [](Args a) { return divide(span(a[0]), std::get<double>(a[1])); });
  add("make_date", Fn::make_date, {integer, integer, integer}, date,
      [](Args a) { return make_date(count(a[0]), count(a[1]), count(a[2])); });
  add("make_interval", Fn::make_interval,
      {integer, integer, integer, integer, integer, integer, floating}, interval, from_fields);
  add("to_timestamp", Fn::from_epoch, {floating}, timestamptz, from_epoch);
  all.push_back({"to_char", Fn::to_char, {timestamp, string}, string, to_char});
}

}  // namespace pactline::core
