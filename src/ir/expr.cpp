#include "ir/expr.hpp"

#include <algorithm>
#include <atomic>

#include "base/diagnostic.hpp"
#include "base/overloaded.hpp"
#include "base/text.hpp"

namespace pactline::ir {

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
  return match(
      expr.node, [](const ColumnRef&) { return Exprs{}; }, [](const Literal&) { return Exprs{}; },
      [](const Parameter&) { return Exprs{}; },
      [](const Call& call) {
        auto all = call.args;
        if (call.filter) all.push_back(call.filter);
        return all;
      },
      [](const Case& choice) {
        Exprs all;
        for (const auto& [condition, result] : choice.branches)
          all.insert(all.end(), {condition, result});
        all.push_back(choice.otherwise);
        return all;
      });
}

ExprPtr map_children(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& change) {
  bool changed = false;
  const auto update = [&](ExprPtr& child) {
    if (!child) return;
    const auto old = std::exchange(child, change(child));
    changed |= old != child;
  };
  auto node = expr->node;
  match(
      node, [](ColumnRef&) {}, [](Literal&) {}, [](Parameter&) {},
      [&](Call& call) {
        std::ranges::for_each(call.args, update);
        update(call.filter);
      },
      [&](Case& choice) {
        for (auto& branch : choice.branches) {
          update(branch.condition);
          update(branch.result);
        }
        update(choice.otherwise);
      });
  return changed ? make_expr(std::move(node), expr->type, expr->nullable, expr->span) : expr;
}

bool contains(const ExprPtr& expr, const std::function<bool(const Expr&)>& test) {
  return test(*expr) || std::ranges::any_of(children(*expr), [&](const auto& child) {
           return contains(child, test);
         });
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
      [&](const Call& call) {
        const auto& other = std::get<Call>(b.node);
        return call.function == other.function && call.distinct == other.distinct &&
               call.args.size() == other.args.size();
      },
      [](const Case&) { return true; });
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

}  // namespace pactline::ir
