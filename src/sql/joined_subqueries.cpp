#include "sql/joined_subqueries.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "ir/build.hpp"

namespace pactline::sql {
namespace {

using ir::ExprPtr;

using ir::RelPtr;

/// Where `needed` is false, the subqueries in `expr` see only nulls and give no rows.
ExprPtr only_when(const ExprPtr& needed, const ExprPtr& expr) {
  if (!std::holds_alternative<ir::Subquery>(expr->node))
    return ir::map_children(expr, [&](const ExprPtr& child) { return only_when(needed, child); });
  auto subquery = std::get<ir::Subquery>(expr->node);
  for (auto& argument : subquery.arguments) argument = ir::case_when({{needed, argument}}, nullptr);
  const auto flag = ir::new_column("needed", Kind::boolean, true);
  subquery.parameters.push_back(flag.id);
  subquery.arguments.push_back(needed);
  subquery.query = ir::filter(subquery.query, ir::ref(flag));
  return ir::make_expr(std::move(subquery), expr->type, expr->nullable, expr->span);
}

/// Whether a condition can be copied without the text doubling at each level.
bool is_copyable(const ExprPtr& condition) {
  constexpr std::size_t largest = 60;
  return !ir::has_subquery(condition) || condition->size <= largest;
}

/// Keeps a subquery in a branch that is not taken from failing.
ExprPtr guard_branches(const ExprPtr& original) {
  auto expr = ir::map_children(original, guard_branches);
  if (!ir::has_subquery(expr)) return expr;
  std::vector<ir::Branch> earlier;
  const auto guard = [&](ExprPtr& value, const ExprPtr& condition) {
    value = only_when(ir::case_when(earlier, condition), value);
    earlier.push_back({condition, ir::boolean(false)});
  };
  auto node = expr->node;
  if (auto* choice = std::get_if<ir::Case>(&node)) {
    for (auto& branch : choice->branches) {
      if (!is_copyable(branch.condition)) return expr;
      guard(branch.result, branch.condition);
    }
    guard(choice->otherwise, ir::boolean(true));
  } else if (auto* call = std::get_if<ir::Call>(&node);
             call != nullptr && call->function == ir::Fn::coalesce) {
    const auto first = call->args.front();
    if (!is_copyable(first)) return expr;
    for (auto& later : std::span(call->args).subspan(1))
      later = only_when(ir::call(ir::Fn::is_null, {first}), later);
  }
  return ir::make_expr(std::move(node), expr->type, expr->nullable, expr->span);
}

ExprPtr substitute_in_arguments(const ExprPtr& expr,
                                const std::map<ir::ColumnId, ExprPtr>& replacements) {
  if (std::holds_alternative<ir::Subquery>(expr->node)) return ir::substitute(expr, replacements);
  return ir::map_children(
      expr, [&](const ExprPtr& child) { return substitute_in_arguments(child, replacements); });
}

/// A subquery runs once for equal values, but equal intervals can differ, as their text does.
RelPtr pass_intervals_as_text(const RelPtr& rel) {
  ir::ColumnSet passed;
  for (const auto& input : ir::inputs_of(*rel)) passed.insert_range(input->free);
  for (const auto& expr : ir::exprs_of(*rel)) {
    if (ir::has_subquery(expr)) passed.merge(ir::columns_used(expr));
  }
  std::map<ir::ColumnId, ExprPtr> parsed;
  const auto with_texts = ir::map_inputs(rel, [&](RelPtr input) {
    if (!input->free.empty() && !parsed.empty()) {
      input = ir::rewrite(input, [&](const RelPtr& part) {
        return ir::map_exprs(part,
                             [&](const ExprPtr& expr) { return ir::substitute(expr, parsed); });
      });
    }
    for (const auto& column : ir::Columns(input->columns)) {
      if (column.type.kind != Kind::interval || !passed.contains(column.id)) continue;
      input = ir::extend(input, {{"interval_text", ir::cast(ir::ref(column), Kind::string)}});
      parsed[column.id] = ir::cast(ir::ref(input->columns.back()), Kind::interval);
    }
    return input;
  });
  return ir::map_exprs(with_texts,
                       [&](const ExprPtr& expr) { return substitute_in_arguments(expr, parsed); });
}

/// An outer join that is lateral, or has a subquery or an outer column in its condition, must be on
/// TRUE.
RelPtr prepare_left_join(const RelPtr& rel, const ir::Join& join) {
  const bool reads_outside =
      !std::ranges::includes(ir::ids_of(rel->columns), ir::columns_used(join.condition));
  if (!ir::is_lateral(join) && !reads_outside && !ir::has_subquery(join.condition)) return rel;
  return ir::make_rel(
      ir::Join{join.kind, join.left, ir::filter(join.right, join.condition), ir::boolean(true)},
      rel->columns);
}

/// A window cannot read an outer query, so each such value first becomes a column of its input.
RelPtr prepare_window(const ir::Windowed& windowed, const ir::Columns& columns) {
  auto input = windowed.input;
  const auto bring_in = [&](this const auto& self, const ExprPtr& expr) -> ExprPtr {
    const auto* id = ir::as_column(*expr);
    if (id == nullptr || std::ranges::contains(columns, *id, &ir::Column::id))
      return ir::map_children(expr, self);
    input = ir::extend(input, {{"outer", expr}});
    return ir::ref(input->columns.back());
  };
  const auto calls = map_to_vector(windowed.calls, bring_in);
  if (input == windowed.input) return ir::make_rel(windowed, columns);
  auto all = input->columns;
  all.append_range(std::span(columns).last(calls.size()));
  const auto fenced = ir::make_rel(ir::Named{"rows", "rows", input}, input->columns);
  return ir::keep_columns(ir::make_rel(ir::Windowed{fenced, calls}, all), ir::ids_of(columns));
}

}  // namespace

RelPtr prepare_joined_subqueries(const RelPtr& rel) {
  auto prepared = ir::map_exprs(rel, guard_branches);
  if (const auto* join = std::get_if<ir::Join>(&prepared->node);
      join != nullptr && join->kind == ir::JoinKind::left) {
    prepared = prepare_left_join(prepared, *join);
  } else if (const auto* windowed = std::get_if<ir::Windowed>(&prepared->node)) {
    prepared = prepare_window(*windowed, prepared->columns);
  }
  return pass_intervals_as_text(prepared);
}

}  // namespace pactline::sql
