#include "bind/grouping.hpp"

#include <algorithm>

#include "base/diagnostic.hpp"
#include "base/format.hpp"
#include "ir/build.hpp"
#include "ir/catalog.hpp"

namespace pactline {
namespace {

using ir::ExprPtr;

template <class Outputs>
const ir::Column* find_output(const Outputs& outputs, const ir::Expr& expr) {
  for (const auto& output : outputs) {
    if (ir::same(*output.expr, expr)) return &output.column;
  }
  return nullptr;
}

}  // namespace

Grouping::Grouping(const ir::Exprs& keys, const Scope& scope) : scope_(scope) {
  for (const auto& key : keys) {
    if (find_output(keys_, *key) == nullptr) add_key(key);
  }
}

void Grouping::add_key(const ExprPtr& expr) {
  ir::require_comparable(*expr, "grouped");
  const auto* id = ir::as_column(*expr);
  keys_.push_back({expr, ir::new_column(id != nullptr ? scope_.find(*id)->name : "key", expr->type,
                                        expr->nullable)});
}

ExprPtr Grouping::lift(const ExprPtr& expr) {
  if (ir::as_literal(*expr) != nullptr) return expr;
  if (const auto* key = find_output(keys_, *expr)) return ir::ref(*key, expr->span);
  if (ir::is_aggregate(*expr)) return lift_aggregate(expr);
  if (const auto* id = ir::as_column(*expr)) return lift_column(expr, *id);
  return ir::map_children(expr, [&](const ExprPtr& child) { return lift(child); });
}

// Grouping by a table's key leaves one value for each of its other columns.
ExprPtr Grouping::lift_column(const ExprPtr& expr, ir::ColumnId id) {
  ir::ColumnSet grouped;
  for (const auto& key : keys_) {
    if (const auto* column = ir::as_column(*key.expr)) grouped.insert(*column);
  }
  const auto& entry = *scope_.find(id);
  if (entry.table_key.empty() || !std::ranges::includes(grouped, entry.table_key)) {
    fail(code::sql_grouping, expr->span, fmt("`{}` can differ within a group", entry.name),
         "add it to GROUP BY, or put it in an aggregate such as `max`");
  }
  add_key(expr);
  return ir::ref(keys_.back().column, expr->span);
}

ExprPtr Grouping::lift_aggregate(const ExprPtr& expr) {
  if (const auto* known = find_output(aggregates_, *expr)) return ir::ref(*known, expr->span);
  const auto& call = std::get<ir::Call>(expr->node);
  // A group is never empty, so an aggregate of all its rows has a value if they do.
  const bool sees_a_value =
      !keys_.empty() && !call.filter && std::ranges::none_of(call.args, &ir::Expr::nullable);
  const auto& name = ir::catalog().at(call.function).name;
  aggregates_.push_back({expr, ir::new_column(name, expr->type, expr->nullable && !sees_a_value)});
  return ir::ref(aggregates_.back().column, expr->span);
}

ir::RelPtr Grouping::over(ir::RelPtr input) const {
  auto columns = map_to_vector(keys_, &Output::column);
  columns.append_range(map_to_vector(aggregates_, &Output::column));
  ir::Aggregate op{std::move(input), map_to_vector(keys_, &Output::expr),
                   map_to_vector(aggregates_, &Output::expr)};
  if (columns.empty()) {  // Only an aggregate function makes an engine group.
    op.aggregates.push_back(ir::call(ir::Fn::count, {}));
    columns.push_back(ir::new_column("count", Kind::integer, false));
  }
  return ir::make_rel(std::move(op), std::move(columns));
}

}  // namespace pactline
