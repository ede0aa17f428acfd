#include "sql/joined_subqueries.hpp"

#include "ir/build.hpp"

namespace pactline::sql {
namespace {

using ir::ExprPtr;

bool is_subquery(const ir::Expr& expr) { return std::holds_alternative<ir::Subquery>(expr.node); }

/// Where `needed` is false, the subqueries in `expr` see only nulls and give no rows.
ExprPtr only_when(const ExprPtr& needed, const ExprPtr& expr) {
  if (!is_subquery(*expr))
    return ir::map_children(expr, [&](const ExprPtr& child) { return only_when(needed, child); });
  auto subquery = std::get<ir::Subquery>(expr->node);
  for (auto& argument : subquery.arguments) argument = ir::case_when({{needed, argument}}, nullptr);
  const auto flag = ir::new_column("needed", Kind::boolean, true);
  subquery.parameters.push_back(flag.id);
  subquery.arguments.push_back(needed);
  subquery.query = ir::filter(subquery.query, ir::ref(flag));
  return ir::make_expr(std::move(subquery), expr->type, expr->nullable, expr->span);
}

/// Keeps a subquery in a branch that is not taken from failing. A condition that holds a subquery
/// is not copied, or the text could double at each level.
ExprPtr guard_branches(const ExprPtr& original) {
  auto expr = ir::map_children(original, guard_branches);
  if (!ir::contains(expr, is_subquery)) return expr;
  std::vector<ir::Branch> earlier;
  const auto guard = [&](ExprPtr& value, const ExprPtr& condition) {
    value = only_when(ir::case_when(earlier, condition), value);
    earlier.push_back({condition, ir::boolean(false)});
  };
  auto node = expr->node;
  if (auto* choice = std::get_if<ir::Case>(&node)) {
    for (auto& branch : choice->branches) {
      if (ir::contains(branch.condition, is_subquery)) return expr;
      guard(branch.result, branch.condition);
    }
    guard(choice->otherwise, ir::boolean(true));
  } else if (auto* call = std::get_if<ir::Call>(&node);
             call != nullptr && call->function == ir::Fn::coalesce) {
    const auto first = call->args.front();
    if (ir::contains(first, is_subquery)) return expr;
    for (auto& later : std::span(call->args).subspan(1))
      later = only_when(ir::call(ir::Fn::is_null, {first}), later);
  }
  return ir::make_expr(std::move(node), expr->type, expr->nullable, expr->span);
}

}  // namespace

ir::RelPtr prepare_joined_subqueries(const ir::RelPtr& rel) {
  auto guarded = ir::map_exprs(rel, guard_branches);
  const auto* join = std::get_if<ir::Join>(&guarded->node);
  if (join == nullptr || join->kind != ir::JoinKind::left ||
      !ir::contains(join->condition, is_subquery))
    return guarded;
  return ir::make_rel(ir::Join{ir::JoinKind::left, join->left,
                               ir::filter(join->right, join->condition), ir::boolean(true)},
                      guarded->columns);
}

}  // namespace pactline::sql
