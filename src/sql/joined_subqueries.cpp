#include "sql/joined_subqueries.hpp"

#include <algorithm>

#include "ir/build.hpp"
#include "pactline/core/text.hpp"
#include "sql/joined_guards.hpp"

namespace pactline::core::sql {
namespace {

using ir::ExprPtr;
using ir::RelPtr;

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

  return ir::keep_columns(ir::make_rel(ir::Windowed{input, calls}, all), ir::ids_of(columns));
}

RelPtr prepare_operator(const RelPtr& rel) {
  if (const auto* windowed = std::get_if<ir::Windowed>(&rel->node))
    return prepare_window(*windowed, rel->columns);
  const auto* join = std::get_if<ir::Join>(&rel->node);
  return join != nullptr && join->kind == ir::JoinKind::left ? prepare_left_join(rel, *join) : rel;
}

}  // namespace

RelPtr prepare_joined_subqueries(RelPtr query) {
  for (const auto pass : {prepare_operator, guard_joined_subqueries, pass_intervals_as_text})
    query = ir::rewrite(query, pass);
  return query;
}

}  // namespace pactline::core::sql
