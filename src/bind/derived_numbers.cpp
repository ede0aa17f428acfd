#include <numbers>

#include "bind/derived.hpp"
#include "ir/build.hpp"

namespace pactline::core {
namespace {

using ir::ExprPtr;
using ir::Fn;

ExprPtr round(Use& use) {
  auto rounded = use.call(Fn::round, use.args);
  const bool is_done = use.kind(0) == Kind::decimal &&
                       use.args[0]->type.scale == rounded->type.scale &&
                       std::get<std::int64_t>(*ir::as_literal(*ir::children(*rounded)[1])) >= 0;
  return is_done ? ir::with_fixed_places(use.args[0]) : rounded;
}

/// Not every engine can add intervals up, so their fields are added.
ExprPtr total(Use& use) {
  if (use.args.size() != 1 || use.kind(0) != Kind::interval)
    return use.aggregate(Fn::sum, use.args);
  use.refuse_distinct();
  const auto of = [&](const char* field) {
    return use.aggregate(Fn::sum, {use.call(Fn::extract, {ir::text(field), use.args[0]})});
  };
  return use.call(Fn::make_interval, {of("year"), of("month"), ir::integer(0), of("day"),
                                      of("hour"), of("minute"), of("second")});
}

/// As in PostgreSQL, 32-bit integers add up to an integer, and 64-bit ones to a decimal.
ExprPtr sum(Use& use) {
  auto exact = total(use);
  if (use.kind(0) != Kind::integer || use.args[0]->type.width >= Width::int64) return exact;
  // With 18 digits, the cast cannot fail, so it needs no guard.
  const auto bounded = ir::make_expr(exact->node, Type::decimal(18, 0), exact->nullable, use.span);
  return ir::cast(bounded, Type::integer(Width::summed), use.span);
}

/// Only an exact number has a scale.
ExprPtr trim_scale(Use& use) {
  use.check().require_count(1, 1);
  if (!is_exact_number(use.kind(0))) return use.args[0];
  const auto number = ir::as_exact_decimal(use.args[0]);
  auto type = number->type;
  type.places = Places::trimmed;
  return ir::retyped(number, type);
}

ExprPtr average(Use& use) {
  use.check().require_count(1, 1);
  if (!is_number(use.kind(0)) && use.kind(0) != Kind::interval) use.check().refuse(0, "a number");
  return at_scale(
      ir::arithmetic(Fn::divide, total(use), use.aggregate(Fn::count, use.args), use.span),
      use.scale);
}

/// The quotient, truncated.
ExprPtr whole_quotient(Use& use) {
  use.check().require_count(2, 2);
  const auto exact_part = use.call(Fn::subtract, {use.args[0], use.call(Fn::modulo, use.args)});
  return at_scale(use.call(Fn::divide, {ir::as_exact_decimal(exact_part), use.args[1]}), 0);
}

/// The least, so that every engine picks the same.
ExprPtr any_value(Use& use) {
  use.check().require_count(1, 1);
  if (use.kind(0) != Kind::json) return use.aggregate(Fn::min, use.args);
  return ir::cast(use.aggregate(Fn::min, {ir::cast(use.args[0], Kind::string)}), Kind::json);
}

/// With two arguments, the first is the base.
ExprPtr logarithm(Use& use) {
  if (use.args.size() != 2) return at_scale(use.call(Fn::log10, use.args), use.scale);
  constexpr int working_places = 30;
  const auto natural = [&](std::size_t at) {
    if (!is_exact_number(use.kind(at))) use.check().refuse(at, "an integer or a decimal");
    return at_scale(use.call(Fn::ln, {ir::as_exact_decimal(use.args[at])}), working_places);
  };
  const auto of_base = natural(0);
  return at_scale(use.call(Fn::divide, {natural(1), of_base}), use.scale.value_or(12));
}

ExprPtr width_bucket(Use& use) {
  use.check().require_count(4, 4);
  const auto count = std::get<std::int64_t>(use.check().require_literal(3, Kind::integer));
  if (count < 1 || count > largest_index) use.check().refuse(3, "a count above zero");
  const auto from_start = [&](std::size_t at) {
    const auto& value = use.args[at];
    return use.call(
        Fn::subtract,
        {is_exact_number(use.kind(at)) ? ir::as_exact_decimal(value) : value, use.args[1]});
  };
  const auto distance = from_start(0);
  const auto width = from_start(2);
  const auto share = use.call(Fn::divide, {distance, width});
  const auto before =
      share->type.kind == Kind::floating
          ? use.call(Fn::floor, {use.call(Fn::multiply, {share, use.args[3]})})
          : call_derived("div", {use.call(Fn::multiply, {distance, use.args[3]}), width}, use.span);
  const auto direction = [&](const ExprPtr& number) { return use.call(Fn::sign, {number}); };
  const auto is_below = use.call(
      Fn::less, {use.call(Fn::divide, {direction(distance), direction(width)}), ir::integer(0)});
  const auto past_end = use.call(
      Fn::subtract, {direction(use.call(Fn::subtract, {distance->type.kind == Kind::floating
                                                           ? use.args[0]
                                                           : ir::as_exact_decimal(use.args[0]),
                                                       use.args[2]})),
                     direction(width)});
  const auto is_above = ir::any_of({use.call(Fn::equal, {use.args[0], use.args[2]}),
                                    use.call(Fn::equal, {past_end, ir::integer(0)})});
  const auto bucket = use.call(Fn::add, {ir::cast(before, Kind::integer), ir::integer(1)});
  const auto has_rounded_up = use.call(Fn::greater, {bucket, use.args[3]});
  std::vector<ir::Branch> branches{{is_below, ir::integer(0)},
                                   {is_above, ir::integer(count + 1)},
                                   {has_rounded_up, use.args[3]}};
  if (use.args[1]->nullable)
    branches.insert(branches.begin(),
                    {use.call(Fn::is_null, {use.args[1]}), ir::null_of(Kind::integer)});
  return ir::case_when(branches, bucket, use.span);
}

Derived times_constant(double factor, Fn function) {
  return {[=](Use& use) {
    use.check().require_count(1, 1);
    use.check().require(0, Kind::floating);
    return use.call(function, {use.args[0], ir::literal(factor, Kind::floating)});
  }};
}

}  // namespace

void add_derived_numbers(DerivedFunctions& all) {
  all["round"] = {round};
  all["div"] = {whole_quotient};
  all["pi"] = {[](Use& use) {
    use.check().require_count(0, 0);
    return ir::literal(std::numbers::pi, Kind::floating, use.span);
  }};
  all["radians"] = times_constant(std::numbers::pi / 180, Fn::multiply);
  all["degrees"] = times_constant(std::numbers::pi / 180, Fn::divide);
  all["sum"] = {sum, true};
  all["trim_scale"] = {trim_scale};
  all["avg"] = {average, true};
  all["any_value"] = {any_value, true};
  all["log"] = {logarithm};
  all["width_bucket"] = {width_bucket};
}

}  // namespace pactline::core
