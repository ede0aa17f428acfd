#include "pactline/core/expr.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/overloaded.hpp"
#include "pactline/core/diagnostic.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core::ir {
namespace {

/// Calls `visit` with each place that holds a child. `Node` may be const.
template <class Node, class Visit>
void each_child(Node& node, const Visit& visit) {
  const auto one = [&](auto& child) {
    if (child) visit(child);
  };
  const auto keys = [&](auto& order) {
    for (auto& key : order) visit(key.expr);
  };
  static_assert(std::variant_size_v<Expr::Node> == 6, "a new kind of expression may have children");
  if (auto* call = std::get_if<Call>(&node)) {
    std::ranges::for_each(call->args, one);
    one(call->filter);
    keys(call->order);
    if (!call->window) return;
    std::ranges::for_each(call->window->partition, one);
    keys(call->window->order);
    one(call->window->start_offset);
    one(call->window->end_offset);
  } else if (auto* choice = std::get_if<Case>(&node)) {
    for (auto& branch : choice->branches) {
      one(branch.condition);
      one(branch.result);
    }
    one(choice->otherwise);
  } else if (auto* subquery = std::get_if<Subquery>(&node)) {
    std::ranges::for_each(subquery->arguments, one);
    one(subquery->sought);
  }
}

bool same_directions(const std::vector<SortKey>& a, const std::vector<SortKey>& b) {
  return std::ranges::equal(a, b, [](const SortKey& x, const SortKey& y) {
    return x.descending == y.descending && x.nulls_first == y.nulls_first;
  });
}

/// Everything but the children.
bool same_form(const Call& a, const Call& b) {
  const bool same_window =
      a.window && b.window
          ? a.window->frame == b.window->frame && same_directions(a.window->order, b.window->order)
          : !a.window && !b.window;
  return a.function == b.function && a.distinct == b.distinct && a.args.size() == b.args.size() &&
         !a.filter == !b.filter && same_directions(a.order, b.order) && same_window;
}

}  // namespace

Column new_column(std::string name, Type type, bool nullable) {
  static std::atomic<std::uint64_t> count;
  return {ColumnId{++count}, std::move(name), type, nullable};
}

Columns new_columns(const Fields& fields) {
  return map_to_vector(fields,
                       [](const Field& f) { return new_column(f.name, f.type, f.nullable); });
}

Fields fields_of(const Columns& columns) {
  return map_to_vector(columns, [](const Column& c) { return Field{c.name, c.type, c.nullable}; });
}

ExprPtr make_expr(Expr::Node node, Type type, bool nullable, Span span) {
  constexpr std::size_t largest = 200'000;
  Expr expr{std::move(node), type, nullable, std::move(span)};
  for (const auto& child : children(expr)) expr.size += child->size;
  if (expr.size > largest) {
    fail(code::over_limit, expr.span, "this expression has more than 200,000 parts",
         "compute some of it in a CTE");
  }
  return std::make_shared<const Expr>(std::move(expr));
}

Exprs children(const Expr& expr) {
  Exprs all;
  each_child(expr.node, [&](const ExprPtr& child) { all.push_back(child); });
  return all;
}

ExprPtr map_children(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& change) {
  bool changed = false;
  bool nullable = expr->nullable;
  auto node = expr->node;
  each_child(node, [&](ExprPtr& child) {
    const auto old = std::exchange(child, change(child));
    changed |= old != child;
    nullable |= child->nullable && !old->nullable;
  });
  if (!changed) return expr;
  return make_expr(std::move(node), expr->type, nullable, expr->span);
}

bool contains(const ExprPtr& expr, const std::function<bool(const Expr&)>& test) {
  return test(*expr) || std::ranges::any_of(children(*expr), [&](const auto& child) {
           return contains(child, test);
         });
}

bool has_subquery(const ExprPtr& expr) {
  return contains(expr,
                  [](const Expr& part) { return std::holds_alternative<Subquery>(part.node); });
}

ColumnSet columns_used(const ExprPtr& expr) {
  if (const auto* id = as_column(*expr)) return {*id};
  ColumnSet used;
  for (const auto& child : children(*expr)) used.merge(columns_used(child));
  return used;
}

ColumnSet ids_of(const Columns& columns) {
  ColumnSet ids;
  for (const auto& column : columns) ids.insert(column.id);
  return ids;
}

ExprPtr substitute(const ExprPtr& expr, const std::map<ColumnId, ExprPtr>& replacements) {
  if (const auto* id = as_column(*expr); id != nullptr && replacements.contains(*id)) {
    return replacements.at(*id);
  }
  return map_children(expr, [&](const ExprPtr& child) { return substitute(child, replacements); });
}

bool same(const Expr& a, const Expr& b) {
  if (a.type != b.type || a.size != b.size || a.node.index() != b.node.index()) return false;
  const bool same_node = match(
      a.node, [&](const ColumnRef& ref) { return ref.id == std::get<ColumnRef>(b.node).id; },
      [&](const Literal& literal) { return literal.value == std::get<Literal>(b.node).value; },
      [&](const Parameter& parameter) {
        return parameter.name == std::get<Parameter>(b.node).name;
      },
      [&](const Call& call) { return same_form(call, std::get<Call>(b.node)); },
      [](const Case&) { return true; },
      [&](const Subquery& subquery) {
        const auto& other = std::get<Subquery>(b.node);
        if (!subquery.function.empty()) return subquery.function == other.function;
        return subquery.query == other.query && subquery.use == other.use;
      });
  return same_node && std::ranges::equal(children(a), children(b),
                                         [](const auto& x, const auto& y) { return same(*x, *y); });
}

const Call* as_call(const Expr& expr, Fn function) {
  const auto* call = std::get_if<Call>(&expr.node);
  return call != nullptr && call->function == function ? call : nullptr;
}

const Value* as_literal(const Expr& expr) {
  const auto* literal = std::get_if<Literal>(&expr.node);
  return literal != nullptr ? &literal->value : nullptr;
}

const ColumnId* as_column(const Expr& expr) {
  const auto* ref = std::get_if<ColumnRef>(&expr.node);
  return ref != nullptr ? &ref->id : nullptr;
}

Exprs conjuncts(const ExprPtr& expr) {
  if (!expr) return {};
  const auto* all = as_call(*expr, Fn::all_of);
  if (all == nullptr) return {expr};
  Exprs terms;
  for (const auto& arg : all->args) terms.append_range(conjuncts(arg));
  return terms;
}

}  // namespace pactline::core::ir
