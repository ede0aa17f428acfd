#include "sql/joined_guards.hpp"

#include <algorithm>

#include "ir/build.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core::sql {
namespace {

using ir::ExprPtr;
using ir::Fn;
using ir::RelPtr;

/// Stops rows where they first meet the outer query, and again where an aggregate makes one of
/// none.
RelPtr only_if(const ExprPtr& flag, const RelPtr& rel) {
  const auto inputs = ir::inputs_of(*rel);
  if (rel->free.empty() || inputs.empty()) return ir::filter(rel, flag);
  const auto is_correlated = [](const RelPtr& input) { return !input->free.empty(); };
  const bool meets_here = std::ranges::none_of(inputs, is_correlated);
  auto result = ir::map_inputs(rel, [&](const RelPtr& input) {
    return is_correlated(input) || (meets_here && input == inputs.front()) ? only_if(flag, input)
                                                                           : input;
  });
  return ir::is_any_of<ir::Aggregate, ir::UnionAll>(*rel) ? ir::filter(result, flag) : result;
}

/// Where one of `skips` is true, the subquery sees only nulls and gives no rows.
ExprPtr unless(const ir::Exprs& skips, const ExprPtr& expr) {
  const auto skipped = map_to_vector(
      skips, [](const ExprPtr& skip) { return ir::Branch{skip, ir::boolean(false)}; });
  const auto needed = ir::case_when(skipped, ir::boolean(true));
  const auto blinded = ir::map_children(
      expr, [&](const ExprPtr& child) { return ir::case_when({{needed, child}}, nullptr); });
  auto subquery = std::get<ir::Subquery>(blinded->node);
  const auto flag = ir::new_column("needed", Kind::boolean, false);
  subquery.parameters.push_back(flag.id);
  subquery.arguments.push_back(needed);
  subquery.query = only_if(ir::ref(flag), subquery.query);
  return ir::make_expr(std::move(subquery), expr->type, blinded->nullable, expr->span);
}

class Guard {
 public:
  /// With an `input`, subqueries become columns of it, so that a guard can repeat one cheaply.
  explicit Guard(RelPtr input) : input_(std::move(input)) {}

  [[nodiscard]] const RelPtr& input() const { return input_; }

  /// The value is not needed where one of `skips` is true.
  ExprPtr operator()(const ExprPtr& expr, ir::Exprs skips, bool hoists) {
    if (!ir::has_subquery(expr)) return expr;
    if (std::holds_alternative<ir::Subquery>(expr->node)) return subquery(expr, skips, hoists);
    auto node = expr->node;
    if (auto* choice = std::get_if<ir::Case>(&node)) {
      for (auto& [condition, result] : choice->branches) {
        condition = (*this)(condition, skips, true);
        skips.push_back(ir::call(Fn::distinct, {condition, ir::boolean(true)}));
        result = (*this)(result, skips, true);
        skips.back() = condition;
      }
      choice->otherwise = (*this)(choice->otherwise, skips, true);
    } else if (ir::as_call(*expr, Fn::coalesce) != nullptr) {
      for (auto& arg : std::get<ir::Call>(node).args) {
        arg = (*this)(arg, skips, true);
        skips.push_back(ir::call(Fn::is_not_null, {arg}));
      }
    } else {
      return ir::map_children(expr,
                              [&](const ExprPtr& child) { return (*this)(child, skips, hoists); });
    }
    return ir::make_expr(std::move(node), expr->type, expr->nullable, expr->span);
  }

 private:
  ExprPtr subquery(const ExprPtr& original, const ir::Exprs& skips, bool hoists) {
    auto expr = ir::map_children(
        original, [&](const ExprPtr& child) { return (*this)(child, skips, hoists); });
    if (!skips.empty()) expr = unless(skips, expr);
    if (!hoists || !input_) return expr;
    input_ = ir::extend(input_, {{"subquery", expr}});
    return ir::ref(input_->columns.back());
  }

  RelPtr input_;
};

}  // namespace

RelPtr guard_joined_subqueries(const RelPtr& rel) {
  const auto inputs = ir::inputs_of(*rel);
  Guard guard(inputs.size() == 1 ? inputs.front() : nullptr);
  // An engine may be unable to sort a group by a subquery.
  const bool hoists_all = ir::is_any_of<ir::Aggregate, ir::Windowed>(*rel);
  auto guarded =
      ir::map_exprs(rel, [&](const ExprPtr& expr) { return guard(expr, {}, hoists_all); });
  return guard.input() ? ir::map_inputs(guarded, [&](const RelPtr&) { return guard.input(); })
                       : guarded;
}

}  // namespace pactline::core::sql
