#include "bind/derived.hpp"
#include "ir/build.hpp"
#include "pactline/core/array.hpp"

namespace pactline::core {
namespace {

using ir::ExprPtr;
using ir::Fn;

constexpr int most_places = 13;  // A product may have twice as many.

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
    const auto sum_of = [&](const ExprPtr& term) { return use.aggregate(Fn::sum, {term}); };
    auto x = ir::as_exact_decimal(use.args[0]);
    if (x->type.scale > most_places) x = use.call(Fn::round, {x, ir::integer(most_places)});
    const auto count = use.aggregate(Fn::count, {x});
    const auto divisor = times(ir::as_exact_decimal(count),
                               of_sample ? use.call(Fn::subtract, {count, ir::integer(1)}) : count);
    ir::Exprs args{use.call(Fn::nullif, {divisor, ir::integer(0)}), count, sum_of(x)};
    if (x->type.scale <= 4) {
      args.insert(args.end(), {sum_of(times(x, x)), ir::integer(0), ir::integer(0)});
    } else {  // The squares would have too many digits, so they are summed in parts.
      const auto whole = use.call(Fn::trunc, {x});
      const auto part = use.call(Fn::subtract, {x, whole});
      args.insert(args.end(),
                  {sum_of(times(whole, whole)), sum_of(times(times(whole, ir::integer(2)), part)),
                   sum_of(times(part, part))});
    }
    return at_scale(use.call(is_root ? Fn::deviation_of_sums : Fn::variance_of_sums, args),
                    use.scale);
  };
  return {build, true};
}

/// The same call, over only the rows in which no value is null.
Use without_nulls(Use use, const ir::Exprs& values) {
  auto terms = ir::conjuncts(use.modifiers.filter);
  for (const auto& value : values) terms.push_back(use.call(Fn::is_not_null, {value}));
  use.modifiers.filter = ir::all_of(terms);
  return use;
}

/// Rounding can give a constant a tiny variance, so this asks the values themselves.
ExprPtr varies(const Use& use, std::size_t at) {
  const auto pairs = without_nulls(use, {use.args[1 - at]});
  return use.call(Fn::not_equal, {pairs.aggregate(Fn::min, {use.args[at]}),
                                  pairs.aggregate(Fn::max, {use.args[at]})});
}

void require_pair(Use& use) {
  use.check().require_count(2, 2);
  use.refuse_distinct();
  for (const std::size_t at : {0, 1}) use.check().require(at, Kind::floating);
}

Derived of_varying_pairs(Fn function) {
  const auto build = [function](Use& use) {
    require_pair(use);
    const auto is_defined =
        function == Fn::corr ? ir::all_of({varies(use, 0), varies(use, 1)}) : varies(use, 1);
    return ir::case_when({{is_defined, use.aggregate(function, use.args)}}, nullptr, use.span);
  };
  return {build, true};
}

ExprPtr intercept(Use& use) {
  const auto slope = of_varying_pairs(Fn::regr_slope).build(use);
  const auto pairs = without_nulls(use, use.args);
  const auto sum_of = [&](std::size_t at) { return pairs.aggregate(Fn::sum, {use.args[at]}); };
  const auto rest = use.call(Fn::subtract, {sum_of(0), use.call(Fn::multiply, {sum_of(1), slope})});
  return use.call(Fn::divide,
                  {rest, use.call(Fn::nullif, {pairs.aggregate(Fn::count, {}), ir::integer(0)})});
}

ExprPtr r_squared(Use& use) {
  require_pair(use);
  const auto r = use.aggregate(Fn::corr, use.args);
  const auto fit =
      ir::case_when({{varies(use, 0), use.call(Fn::multiply, {r, r})}}, ir::integer(1));
  return ir::case_when({{varies(use, 1), fit}}, nullptr, use.span);
}

ExprPtr count_pairs(Use& use) {
  require_pair(use);
  return without_nulls(use, use.args).aggregate(Fn::count, {});
}

/// Not every engine has this for intervals, so the two neighbours are taken from a sorted list.
ExprPtr interval_percentile(Use& use) {
  std::ignore = use.aggregate(Fn::percentile_disc, use.args);  // Checks the fraction.
  const auto value = use.modifiers.order.front().expr;
  auto values = without_nulls(use, {value});
  values.modifiers.order.push_back({ir::cast(value, Kind::string)});  // Equal intervals can differ.
  const auto last = use.call(Fn::subtract, {use.aggregate(Fn::count, {value}), ir::integer(1)});
  const auto place = use.call(Fn::multiply, {ir::cast(use.args[0], Kind::floating), last});
  const auto neighbour = [&](Fn rounding) {
    const auto index =
        use.call(Fn::add, {ir::cast(use.call(rounding, {place}), Kind::integer), ir::integer(1)});
    return array_at(values.aggregate(Fn::array_agg, {value}), index, use.span);
  };
  const auto gap = use.call(Fn::subtract, {neighbour(Fn::ceil), neighbour(Fn::floor)});
  const auto share = use.call(Fn::subtract, {place, use.call(Fn::floor, {place})});
  return use.call(Fn::add, {neighbour(Fn::floor), use.call(Fn::multiply_interval, {gap, share})});
}

ExprPtr continuous_percentile(Use& use) {
  for (auto& key : use.modifiers.order) {
    if (key.expr->type.kind == Kind::interval) return interval_percentile(use);
    ir::Exprs value{key.expr};
    ir::Arguments{value, use.name, use.span}.require(0, Kind::floating);
    key.expr = value.front();
  }
  return use.aggregate(Fn::percentile_cont, use.args);
}

/// Given an array of fractions, it gives an array.
Derived percentiles(ExprPtr (*of_one)(Use&)) {
  const auto build = [of_one](Use& use) {
    const auto* fractions =
        use.args.size() == 1 ? ir::as_call(*use.args[0], Fn::array_of) : nullptr;
    if (fractions == nullptr) return of_one(use);
    const auto results = map_to_vector(fractions->args, [&](const ExprPtr& fraction) {
      auto one = use;
      one.args = {fraction};
      return of_one(one);
    });
    return ir::case_when(
        {{use.call(Fn::is_not_null, {results.front()}), use.call(Fn::array_of, results)}}, nullptr);
  };
  return {build, true};
}

}  // namespace

void add_derived_statistics(DerivedFunctions& all) {
  all["var_pop"] = spread(Fn::var_pop);
  all["var_samp"] = all["variance"] = spread(Fn::var_samp);
  all["stddev_pop"] = spread(Fn::stddev_pop);
  all["stddev_samp"] = all["stddev"] = spread(Fn::stddev_samp);
  all["corr"] = of_varying_pairs(Fn::corr);
  all["regr_slope"] = of_varying_pairs(Fn::regr_slope);
  all["regr_intercept"] = {intercept, true};
  all["regr_r2"] = {r_squared, true};
  all["regr_count"] = {count_pairs, true};
  all["percentile_cont"] = percentiles(continuous_percentile);
  all["percentile_disc"] =
      percentiles([](Use& use) { return use.aggregate(Fn::percentile_disc, use.args); });
}

}  // namespace pactline::core
