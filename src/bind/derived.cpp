#include "bind/derived.hpp"

#include <algorithm>

#include "ir/build.hpp"
#include "pactline/core/diagnostic.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {

using ir::ExprPtr;
using ir::Fn;

ExprPtr Use::call(Fn function, ir::Exprs operands) const {
  return ir::call(function, std::move(operands), span);
}

ExprPtr Use::aggregate(Fn function, const ir::Exprs& operands) const {
  auto made = modifiers;
  made.function = function;
  made.args = map_to_vector(operands, ir::settle);
  const bool keeps_order = function == Fn::string_agg || function == Fn::array_agg;
  if (!keeps_order && ir::catalog().at(function).role != ir::Role::ordered_set) made.order.clear();
  if (made.distinct && !made.args.empty()) ir::require_comparable(*made.args.front(), "compared");
  if (!keeps_order || made.args.empty() || made.window) return ir::call(std::move(made), span);
  // Ties are put in the order of the values, so that every engine gives the same list.
  const auto& value = made.args.front();
  const auto is_value = [&](const ir::SortKey& key) { return ir::same(*key.expr, *value); };
  if (made.distinct && !std::ranges::all_of(made.order, is_value)) {
    fail(code::sql_grouping, span, "with DISTINCT, an aggregate can be ordered only by its value",
         "remove one of them");
  }
  if (std::ranges::none_of(made.order, is_value) && value->type.kind != Kind::array) {
    made.order.push_back({value->type.kind == Kind::json ? ir::cast(value, Kind::string) : value});
  }
  return ir::call(std::move(made), span);
}

void Use::refuse_distinct() const {
  if (!modifiers.distinct) return;
  fail(code::sql_unsupported, span, fmt("`{}` cannot take DISTINCT here", name),
       "select the distinct values in a CTE first");
}

const DerivedFunctions& derived_functions() {
  static const auto all = [] {
    DerivedFunctions built;
    add_derived_numbers(built);
    add_derived_text(built);
    add_derived_times(built);
    add_derived_statistics(built);
    add_derived_json(built);
    add_derived_arrays(built);
    return built;
  }();
  return all;
}

ExprPtr call_derived(const std::string& name, ir::Exprs args, const Span& span) {
  Use use{name, std::move(args), span};
  return derived_functions().at(name).build(use);
}

ExprPtr at_scale(const ExprPtr& expr, std::optional<int> scale) {
  constexpr std::array inexact{
      Fn::divide,           Fn::sqrt, Fn::exp, Fn::ln, Fn::log10, Fn::power, Fn::variance_of_sums,
      Fn::deviation_of_sums};
  const auto* call = std::get_if<ir::Call>(&expr->node);
  if (!scale || call == nullptr || expr->type.kind != Kind::decimal ||
      !std::ranges::contains(inexact, call->function))
    return expr;
  return ir::make_expr(expr->node, Type::decimal(max_precision, *scale), expr->nullable,
                       expr->span);
}

}  // namespace pactline::core
