#include <algorithm>

#include "ir/build.hpp"
#include "ir/catalog.hpp"
#include "pactline/core/diagnostic.hpp"
#include "pactline/core/format.hpp"
#include "types/calendar.hpp"
#include "types/date_format.hpp"

namespace pactline::core::ir {
namespace {

bool is_temporal(Kind kind) {
  return is_point_in_time(kind) || kind == Kind::time || kind == Kind::interval;
}

/// Makes an argument a timestamp of either kind. A date becomes `of_dates`.
Kind require_timestamp(Arguments& args, std::size_t at, Kind of_dates) {
  const Kind kind = args.kind(at) == Kind::timestamp || args.kind(at) == Kind::timestamptz
                        ? args.kind(at)
                        : of_dates;
  args.require(at, kind);
  return kind;
}

/// Replaces the first argument with the usual spelling of the field that it names.
std::string require_field(Arguments& args) {
  args.require_count(2, 2);
  auto field = field_name(args.require_text(0));
  if (field.empty()) args.refuse(0, "a field such as 'year'");
  args.exprs[0] = text(field, args.exprs[0]->span);
  return field;
}

Type shift_type(Arguments& args) {
  args.require_count(2, 2);
  args.require(1, Kind::interval);
  return args.kind(0) == Kind::time ? Kind::time : require_timestamp(args, 0, Kind::timestamp);
}

TypeRule difference(bool of_times) {
  return [of_times](Arguments& args) {
    args.require_count(2, 2);
    if (args.unify().kind == Kind::time && of_times) return Kind::interval;
    require_timestamp(args, 0, Kind::timestamp);
    require_timestamp(args, 1, Kind::timestamp);
    return Kind::interval;
  };
}

Type extract_type(Arguments& args) {
  const auto field = require_field(args);
  if (!is_temporal(args.kind(1))) args.refuse(1, "a date, a time or an interval");
  const auto scale = field_scale(field, args.kind(1));
  if (!scale) args.refuse(1, fmt("something that has a field `{}`", field));
  return capped_decimal(field == "epoch" ? 16 : 10, *scale);
}

Type truncation_type(Arguments& args) {
  if (!can_truncate_to(require_field(args))) args.refuse(0, "a unit from 'microseconds' to 'year'");
  return require_timestamp(args, 1, Kind::timestamptz);
}

Type bin_type(Arguments& args) {
  args.require_count(3, 3);
  const auto stride = std::get<Interval>(args.require_literal(0, Kind::interval));
  if (stride.months != 0 || stride.span() <= 0 || stride.days > 4'000'000)
    args.refuse(0, "a positive interval with no months");
  const Kind kind = require_timestamp(args, 1, Kind::timestamptz);
  args.require(2, kind);
  return kind;
}

Type zone_type(Arguments& args) {
  args.require_count(2, 2);
  args.require(0, Kind::string);
  if (const auto* name = std::get_if<std::string>(as_literal(*args.exprs[0]));
      name != nullptr && !is_time_zone(*name)) {
    fail(code::type_mismatch, args.exprs[0]->span, fmt("`{}` is not a time zone", *name),
         "write UTC, or a name like Europe/Oslo; engines read abbreviations and offsets "
         "differently");
  }
  return require_timestamp(args, 1, Kind::timestamptz) == Kind::timestamp ? Kind::timestamptz
                                                                          : Kind::timestamp;
}

Type to_char_type(Arguments& args) {
  args.require_count(2, 2);
  if (!is_point_in_time(args.kind(0))) args.refuse(0, "a date or a timestamp");
  args.exprs[0] = cast(args.exprs[0], Kind::timestamp);
  const auto parts = parse_format(args.require_text(1));
  if (!parts || parts->empty()) {
    fail(
        code::sql_unsupported, args.exprs[1]->span,
        fmt("`{}` is not the start of a portable date or time pattern", parts ? "" : parts.error()),
        "`pactline help sql` lists the patterns; put plain letters in double quotes");
  }
  return Kind::string;
}

ExprPtr negated(const ExprPtr& amount, const Span& span) {
  const auto* value = as_literal(*amount);
  if (const auto* days = std::get_if<std::int64_t>(value); days != nullptr && *days > 0)
    return ir::integer(-*days, span);
  if (const auto* by = std::get_if<Interval>(value);
      by != nullptr && by->months >= 0 && by->days >= 0 && by->micros >= 0) {
    return literal(Interval{-by->months, -by->days, -by->micros}, Kind::interval, span);
  }
  return call(Fn::minus, {amount}, span);
}

ExprPtr temporal_sum(const ExprPtr& left, const ExprPtr& right, const Span& span) {
  const Kind a = left->type.kind;
  const Kind b = right->type.kind;
  if (a == Kind::date && is_exact_number(b)) return call(Fn::add_days, {left, right}, span);
  if (a == Kind::date && b == Kind::time)
    return call(Fn::shift, {left, call(Fn::elapsed, {right, literal(std::int64_t{0}, Kind::time)})},
                span);
  if (a == Kind::date && b == Kind::unknown) return nullptr;
  if (b != Kind::interval && b != Kind::unknown) return nullptr;
  return call(a == Kind::interval ? Fn::add : Fn::shift, {left, right}, span);
}

ExprPtr temporal_difference(const ExprPtr& left, const ExprPtr& right, const Span& span) {
  const Kind a = left->type.kind;
  const Kind b = right->type.kind;
  if (a == Kind::interval) return call(Fn::subtract, {left, right}, span);
  if (b == Kind::interval || is_exact_number(b))
    return is_temporal(a) ? temporal_sum(left, negated(right, span), span) : nullptr;
  const bool of_dates =
      (a == Kind::date || a == Kind::unknown) && (b == Kind::date || b == Kind::unknown);
  return call(of_dates ? Fn::days_between : Fn::elapsed, {left, right}, span);
}

}  // namespace

ExprPtr arithmetic(Fn function, ExprPtr left, ExprPtr right, const Span& span) {
  if (!is_temporal(left->type.kind) && !is_temporal(right->type.kind))
    return call(function, {left, right}, span);
  const auto mismatch = fmt("there is no `{} {} {}`", to_string(left->type.kind),
                            catalog().at(function).name, to_string(right->type.kind));
  // Where the order does not matter, the date comes first, then the time, then the interval.
  const auto rank = [](Kind kind) {
    return is_point_in_time(kind) ? 0 : kind == Kind::time ? 1 : kind == Kind::interval ? 2 : 3;
  };
  const bool commutes = function == Fn::add || function == Fn::multiply;
  if (commutes && rank(right->type.kind) < rank(left->type.kind)) std::swap(left, right);
  ExprPtr result;
  if (function == Fn::add) {
    result = temporal_sum(left, right, span);
  } else if (function == Fn::subtract) {
    result = temporal_difference(left, right, span);
  } else if (left->type.kind == Kind::interval) {
    result = call(function == Fn::multiply ? Fn::multiply_interval : Fn::divide_interval,
                  {left, right}, span);
  }
  if (!result)
    fail(code::type_mismatch, span, mismatch, "write an amount of time like `interval '1 day'`");
  return result;
}

void add_time_functions(Catalog& catalog) {
  using enum Kind;
  catalog.add({Fn::add_days, "date + integer", takes({date, Kind::integer}, date)});
  catalog.add(
      {Fn::days_between, "date - date", takes({date, date}, Type::integer(Width::computed32))});
  catalog.add({Fn::shift, "timestamp + interval", shift_type});
  catalog.add({Fn::elapsed, "timestamp - timestamp", difference(true)});
  catalog.add({Fn::age, "age", difference(false)});
  catalog.add({Fn::multiply_interval, "interval * number", takes({interval, floating}, interval)});
  catalog.add({Fn::divide_interval, "interval / number", takes({interval, floating}, interval)});
  catalog.add({Fn::extract, "extract", extract_type});
  catalog.add({Fn::date_trunc, "date_trunc", truncation_type});
  catalog.add({Fn::date_bin, "date_bin", bin_type});
  catalog.add({.id = Fn::at_time_zone,
               .name = "AT TIME ZONE",
               .type_rule = zone_type,
               .aliases = {"timezone"}});
  catalog.add(
      {Fn::make_date, "make_date", takes({Kind::integer, Kind::integer, Kind::integer}, date)});
  catalog.add({Fn::make_interval, "make_interval",
               takes({Kind::integer, Kind::integer, Kind::integer, Kind::integer, Kind::integer,
                      Kind::integer, floating},
                     interval)});
  catalog.add({Fn::from_epoch, "to_timestamp", takes({floating}, timestamptz)});
  catalog.add({Fn::to_char, "to_char", to_char_type});
}

}  // namespace pactline::core::ir
