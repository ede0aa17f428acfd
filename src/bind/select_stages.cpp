#include "bind/select_stages.hpp"

#include <algorithm>

#include "bind/expression_binder.hpp"
#include "bind/grouping.hpp"
#include "ir/build.hpp"
#include "ir/catalog.hpp"

namespace pactline::core {

using ir::ExprPtr;

std::vector<ExprPtr*> SelectStages::remaining() {
  std::vector<ExprPtr*> places;
  for (auto& output : outputs) places.push_back(&output.expr);
  for (auto& key : order) places.push_back(&key.expr);
  for (auto& expr : distinct_on) places.push_back(&expr);
  if (having) places.push_back(&having);
  return places;
}

bool SelectStages::aggregates() {
  return having || std::ranges::any_of(remaining(), [](const ExprPtr* expr) {
           return ir::contains(*expr, ir::is_aggregate);
         });
}

void SelectStages::group(const std::vector<ir::Exprs>& sets, const Scope& scope) {
  Grouping grouping(sets, map_to_vector(outputs, &ir::NamedExpr::expr), scope);
  Diagnostics mistakes;
  for (auto* expr : remaining()) mistakes.attempt([&] { *expr = grouping.lift(*expr); });
  mistakes.throw_if_errors();
  rows = grouping.over(rows);
  if (having) rows = ir::filter(rows, std::exchange(having, nullptr));
}

std::pair<ir::Exprs, ir::Columns> SelectStages::take_out(bool (*test)(const ir::Expr&)) {
  ir::Exprs taken;
  ir::Columns columns;
  const auto replace = [&](this const auto& self, const ExprPtr& expr) -> ExprPtr {
    if (!test(*expr)) return ir::map_children(expr, self);
    const std::size_t at =
        std::ranges::find_if(taken, [&](const ExprPtr& known) { return ir::same(*known, *expr); }) -
        taken.begin();
    if (at == taken.size()) {
      taken.push_back(expr);
      columns.push_back(
          ir::new_column(ir::catalog().at(std::get<ir::Call>(expr->node).function).name, expr->type,
                         expr->nullable));
    }
    return ir::retyped(ir::ref(columns[at], expr->span), expr->type);
  };
  for (auto* expr : remaining()) *expr = replace(*expr);
  return {taken, columns};
}

void SelectStages::compute_windows() {
  auto [calls, columns] = take_out(ir::is_windowed);
  if (calls.empty()) return;
  columns.insert_range(columns.begin(), rows->columns);
  rows = ir::make_rel(ir::Windowed{rows, calls}, columns);
}

void SelectStages::expand_rows() {
  const auto is_conditional = [](const ir::Expr& expr) {
    const bool chooses = std::holds_alternative<ir::Case>(expr.node) ||
                         ir::as_call(expr, ir::Fn::coalesce) != nullptr;
    return chooses && std::ranges::any_of(ir::children(expr), [](const auto& child) {
             return ir::contains(child, ir::gives_rows);
           });
  };
  for (const auto* expr : remaining()) {
    if (ir::contains(*expr, is_conditional))
      refuse_construct((*expr)->span, "a set-returning function inside CASE or `coalesce`",
                       "put the function in FROM");
  }
  auto [calls, columns] = take_out(ir::gives_rows);
  if (calls.empty()) return;
  if (calls.size() > 1)
    refuse_construct(calls[1]->span, "a second set-returning function", "put them in FROM");
  for (const auto& arg : ir::children(*calls.front())) refuse_windows(arg, "another");
  columns.push_back(ir::new_column("ordinality", Kind::integer, false));
  const auto expanded = ir::make_rel(ir::Expand{calls.front(), "element"}, columns);
  rows = ir::is_any_of<ir::OneRow>(*rows)
             ? expanded
             : ir::join(ir::JoinKind::inner, rows, expanded, ir::boolean(true));
}

void SelectStages::remove_repeats() {
  for (auto& output : outputs) output.expr = ir::settle(output.expr);
  rows = ir::aggregate(rows, outputs, {});
  for (auto& key : order) {
    const auto found = std::ranges::find_if(
        outputs, [&](const auto& output) { return ir::same(*output.expr, *key.expr); });
    if (found == outputs.end()) {
      fail(code::sql_grouping, key.expr->span,
           "with DISTINCT, ORDER BY can use only the selected columns",
           "select it too, or use GROUP BY");
    }
    key.expr = ir::ref(rows->columns[found - outputs.begin()]);
  }
  for (std::size_t at = 0; at < outputs.size(); ++at)
    outputs[at].expr = ir::ref(rows->columns[at], outputs[at].expr->span);
}

void SelectStages::keep_first_of_each() {
  ir::Window groups{.partition = distinct_on};
  for (const auto& expr : distinct_on) ir::require_comparable(*expr, "grouped");
  for (const auto& key : order) {
    const auto is_key = [&](const ExprPtr& expr) { return ir::same(*expr, *key.expr); };
    if (std::ranges::none_of(distinct_on, is_key)) groups.order.push_back(key);
  }
  // The outputs break any tie, so that every engine keeps the same row.
  for (const auto& output : outputs) {
    const auto is_output = [&](const ExprPtr& expr) { return ir::same(*expr, *output.expr); };
    const bool is_new = std::ranges::none_of(distinct_on, is_output) &&
                        std::ranges::none_of(groups.order, is_output, &ir::SortKey::expr);
    if (is_new && ir::as_column(*output.expr) != nullptr && is_comparable(output.expr->type.kind))
      groups.order.push_back({output.expr});
  }
  rows = ir::windowed(
      rows, {{"row_number", ir::call({.function = ir::Fn::row_number, .window = groups}, {})}});
  rows = ir::filter(rows, ir::call(ir::Fn::equal, {ir::ref(rows->columns.back()), ir::integer(1)}));
}

}  // namespace pactline::core
