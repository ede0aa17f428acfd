#include "sql/centering.hpp"

#include <algorithm>

#include "ir/build.hpp"

namespace pactline::core::sql {
namespace {

using ir::ExprPtr;
using ir::Fn;
using ir::RelPtr;

bool ignores_origin(const ExprPtr& expr) {
  constexpr std::array functions{Fn::var_pop,   Fn::var_samp,   Fn::stddev_pop, Fn::stddev_samp,
                                 Fn::covar_pop, Fn::covar_samp, Fn::corr,       Fn::regr_slope};
  const auto* call = std::get_if<ir::Call>(&expr->node);
  return call != nullptr && std::ranges::contains(functions, call->function);
}

/// Subtracts the value of the partition that is nearest to zero, unless it has values of both
/// signs. No value grows by that, so no frame within the partition is the worse for it. `rows`
/// gains the columns that this needs.
ExprPtr centered(const ExprPtr& statistic, const ir::Exprs& partition, RelPtr& rows) {
  auto call = std::get<ir::Call>(statistic->node);
  const auto zero = ir::literal(0.0, Kind::floating);
  for (auto& value : call.args) {
    if (call.filter) value = ir::case_when({{call.filter, value}}, nullptr);
    const auto extreme = [&](Fn function) {
      return ir::call({.function = function, .args = {value}, .window = ir::Window{partition}}, {});
    };
    rows = ir::windowed(rows, {{"least", extreme(Fn::min)}, {"most", extreme(Fn::max)}});
    const auto least = ir::ref(rows->columns[rows->columns.size() - 2]);
    const auto most = ir::ref(rows->columns.back());
    const auto origin = ir::case_when(
        {{ir::call(Fn::greater, {least, zero}), least}, {ir::call(Fn::less, {most, zero}), most}},
        zero);
    value = ir::call(Fn::subtract, {value, origin});
  }
  return ir::make_expr(std::move(call), statistic->type, statistic->nullable, statistic->span);
}

}  // namespace

RelPtr center_statistics(const RelPtr& rel) {
  if (!ir::is_any_of<ir::Aggregate, ir::Windowed>(*rel) ||
      std::ranges::none_of(ir::exprs_of(*rel), ignores_origin))
    return rel;
  if (const auto* groups = std::get_if<ir::Aggregate>(&rel->node)) {
    auto changed = *groups;
    for (auto& call : changed.aggregates) {
      if (ignores_origin(call)) call = centered(call, changed.keys, changed.input);
    }
    return ir::make_rel(std::move(changed), rel->columns);
  }
  auto changed = std::get<ir::Windowed>(rel->node);
  for (auto& call : changed.calls) {
    if (ignores_origin(call))
      call = centered(call, std::get<ir::Call>(call->node).window->partition, changed.input);
  }
  auto columns = changed.input->columns;
  columns.append_range(std::span(rel->columns).last(changed.calls.size()));
  return ir::keep_columns(ir::make_rel(std::move(changed), std::move(columns)),
                          ir::ids_of(rel->columns));
}

}  // namespace pactline::core::sql
