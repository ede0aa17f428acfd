#include <numbers>

#include "bind/derived.hpp"
#include "ir/build.hpp"

namespace pactline {
namespace {

using ir::ExprPtr;
using ir::Fn;

ExprPtr as_decimal(const ExprPtr& number) { return ir::cast(number, ir::decimal_type_of(*number)); }

ExprPtr round(Use& use) {
  auto rounded = use.call(Fn::round, use.args);
  const bool is_done = use.kind(0) == Kind::decimal &&
                       use.args[0]->type.scale == rounded->type.scale &&
                       std::get<std::int64_t>(*ir::as_literal(*ir::children(*rounded)[1])) >= 0;
  return is_done ? use.args[0] : rounded;
}

/// Not every engine can add intervals up, so their fields are added.
ExprPtr sum(Use& use) {
  if (use.args.size() != 1 || use.kind(0) != Kind::interval)
    return use.aggregate(Fn::sum, use.args);
  use.refuse_distinct();
  const auto total = [&](const char* field) {
    return use.aggregate(Fn::sum, {use.call(Fn::extract, {ir::text(field), use.args[0]})});
  };
  return use.call(Fn::make_interval, {total("year"), total("month"), ir::integer(0), total("day"),
                                      total("hour"), total("minute"), total("second")});
}

ExprPtr average(Use& use) {
  use.check().require_count(1, 1);
  if (!is_number(use.kind(0)) && use.kind(0) != Kind::interval) use.check().refuse(0, "a number");
  return at_scale(
      ir::arithmetic(Fn::divide, sum(use), use.aggregate(Fn::count, use.args), use.span),
      use.scale);
}

/// For exact numbers, the variance is (n·Σx² − (Σx)²) / (n·n), or over n·(n − 1) for a sample.
Derived spread(Fn of_floats) {
  const bool of_sample = of_floats == Fn::var_samp || of_floats == Fn::stddev_samp;
  const bool is_root = of_floats == Fn::stddev_pop || of_floats == Fn::stddev_samp;
  const auto build = [=](Use& use) {
    if (use.args.size() != 1 || !is_exact_number(use.kind(0)))
      return use.aggregate(of_floats, use.args);
    use.refuse_distinct();
    const auto times = [&](const ExprPtr& a, const ExprPtr& b) {
      return use.call(Fn::multiply, {a, b});
    };
    const auto x = as_decimal(use.args[0]);
    const auto count = use.aggregate(Fn::count, {x});
    const auto total = use.aggregate(Fn::sum, {x});
    const auto above = use.call(
        Fn::subtract, {times(count, use.aggregate(Fn::sum, {times(x, x)})), times(total, total)});
    const auto below = times(as_decimal(count),
                             of_sample ? use.call(Fn::subtract, {count, ir::integer(1)}) : count);
    return at_scale(use.call(is_root ? Fn::root_of_ratio : Fn::divide,
                             {above, use.call(Fn::nullif, {below, ir::integer(0)})}),
                    use.scale);
  };
  return {build, true};
}

ExprPtr continuous_percentile(Use& use) {
  for (auto& key : use.modifiers.order) {
    ir::Exprs value{key.expr};
    ir::Arguments{value, use.name, use.span}.require(0, Kind::floating);
    key.expr = value.front();
  }
  return use.aggregate(Fn::percentile_cont, use.args);
}

/// The quotient, truncated.
ExprPtr whole_quotient(Use& use) {
  use.check().require_count(2, 2);
  const auto exact_part = use.call(Fn::subtract, {use.args[0], use.call(Fn::modulo, use.args)});
  return at_scale(use.call(Fn::divide, {as_decimal(exact_part), use.args[1]}), 0);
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
  all["avg"] = {average, true};
  all["var_pop"] = spread(Fn::var_pop);
  all["var_samp"] = all["variance"] = spread(Fn::var_samp);
  all["stddev_pop"] = spread(Fn::stddev_pop);
  all["stddev_samp"] = all["stddev"] = spread(Fn::stddev_samp);
  all["percentile_cont"] = {continuous_percentile, true};
}

}  // namespace pactline
