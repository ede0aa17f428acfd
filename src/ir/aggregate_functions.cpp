#include "ir/build.hpp"
#include "ir/catalog.hpp"
#include "pactline/core/diagnostic.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core::ir {
namespace {

Type count_type(Arguments& args) {
  args.require_count(0, 1);
  for (auto& expr : args.exprs) expr = settle(expr);
  return Kind::integer;
}

Type sum_type(Arguments& args) {
  args.require_count(1, 1);
  if (!is_number(args.kind(0))) args.refuse(0, "a number");
  if (args.kind(0) == Kind::floating) return Kind::floating;
  auto type = Type::decimal(max_precision, args.exprs[0]->type.scale);
  if (args.exprs[0]->type.places != Places::fixed) type.places = Places::unknown;
  return type;
}

Type extreme_type(Arguments& args) {
  args.require_count(1, 1);
  return args.unify_comparable();
}

Type grouping_type(Arguments& args) {
  args.require_count(1, 31);
  return Kind::integer;
}

Type own_type(Arguments& args) {
  args.require_count(1, 1);
  return args.unify();
}

Type string_agg_type(Arguments& args) {
  const Type type = takes({Kind::string, Kind::string}, Kind::string)(args);
  args.require_text(1);
  return type;
}

Type array_agg_type(Arguments& args) {
  if (own_type(args).kind == Kind::array) args.refuse(0, "a value that is not an array");
  return Type::array_of(args.exprs[0]->type);
}

/// The result has the type of what is ordered, after `fractions` literal arguments from 0 to 1.
TypeRule ordered_set(std::size_t fractions) {
  return [fractions](Arguments& args) {
    args.require_count(fractions, fractions);
    if (args.order->size() != 1) {
      fail(code::type_mismatch, args.span,
           fmt("`{}` needs exactly one value to order by", args.function),
           "add `WITHIN GROUP (ORDER BY x)`");
    }
    if (fractions == 1) {
      const double fraction = std::get<double>(args.require_literal(0, Kind::floating));
      if (!(fraction >= 0 && fraction <= 1)) args.refuse(0, "a fraction from 0 to 1");
    }
    return args.order->front().expr->type;
  };
}

}  // namespace

void add_aggregate_functions(Catalog& catalog) {
  const auto add = [&](Fn id, std::string name, TypeRule rule, Names aliases = {}) {
    const auto nulls = id == Fn::count ? Nulls::never : Nulls::possible;
    catalog.add({id, std::move(name), std::move(rule), nulls, Role::aggregate, std::move(aliases)});
  };
  add(Fn::count, "count", count_type);
  add(Fn::sum, "sum", sum_type);
  add(Fn::min, "min", extreme_type);
  add(Fn::max, "max", extreme_type);
  add(Fn::bool_and, "bool_and", takes({Kind::boolean}, Kind::boolean), {"every"});
  add(Fn::bool_or, "bool_or", takes({Kind::boolean}, Kind::boolean));
  // Binding replaces it, so no dialect has it.
  catalog.add({Fn::grouping, "grouping", grouping_type, Nulls::never, Role::aggregate});
  add(Fn::only_value, "scalar subquery", own_type);  // It fails at a second row.
  // How many patterns the lowest six bits of the integers have. Only checks use it.
  add(Fn::count_low_bits, "count of low bits", takes({Kind::integer}, Kind::integer));
  add(Fn::string_agg, "string_agg", string_agg_type);
  add(Fn::array_agg, "array_agg", array_agg_type);

  const auto of_one = takes({Kind::floating}, Kind::floating);
  const auto of_two = takes({Kind::floating, Kind::floating}, Kind::floating);
  add(Fn::var_pop, "var_pop", of_one);
  add(Fn::var_samp, "var_samp", of_one, {"variance"});
  add(Fn::stddev_pop, "stddev_pop", of_one);
  add(Fn::stddev_samp, "stddev_samp", of_one, {"stddev"});
  add(Fn::covar_pop, "covar_pop", of_two);
  add(Fn::covar_samp, "covar_samp", of_two);
  add(Fn::corr, "corr", of_two);
  add(Fn::regr_slope, "regr_slope", of_two);

  catalog.add(
      {Fn::percentile_cont, "percentile_cont", ordered_set(1), Nulls::possible, Role::ordered_set});
  catalog.add(
      {Fn::percentile_disc, "percentile_disc", ordered_set(1), Nulls::possible, Role::ordered_set});
  catalog.add({Fn::mode, "mode", ordered_set(0), Nulls::possible, Role::ordered_set});
}

}  // namespace pactline::core::ir
