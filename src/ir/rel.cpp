#include "ir/rel.hpp"

#include <algorithm>

#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "ir/build.hpp"
#include "ir/catalog.hpp"

namespace pactline::ir {
namespace {

Columns columns_for(const NamedExprs& outputs) {
  return map_to_vector(outputs, [](const NamedExpr& output) {
    return new_column(output.name, output.expr->type, output.expr->nullable);
  });
}

/// Calls `visit` with each place that holds an input. `Node` may be const.
template <class Node, class Visit>
void each_input(Node& node, const Visit& visit) {
  std::visit(
      [&]<class T>(T& op) {
        using Op = std::remove_const_t<T>;
        if constexpr (std::is_same_v<Op, Named>) {
          visit(op.query);
        } else if constexpr (std::is_same_v<Op, Join>) {
          visit(op.left);
          visit(op.right);
        } else if constexpr (std::is_same_v<Op, UnionAll>) {
          std::ranges::for_each(op.inputs, visit);
        } else if constexpr (!std::is_same_v<Op, Scan> && !std::is_same_v<Op, Input> &&
                             !std::is_same_v<Op, OneRow>) {
          visit(op.input);
        }
      },
      node);
}

RelPtr rewrite(const RelPtr& rel, const std::function<RelPtr(const RelPtr&)>& change,
               std::map<RelPtr, RelPtr>& done) {
  if (const auto found = done.find(rel); found != done.end()) return found->second;
  auto node = rel->node;
  bool changed = false;
  each_input(node, [&](RelPtr& input) {
    const auto old = std::exchange(input, rewrite(input, change, done));
    changed |= old != input;
  });
  return done[rel] = change(changed ? make_rel(node, rel->columns) : rel);
}

}  // namespace

RelPtr make_rel(Rel::Node node, Columns columns) {
  return std::make_shared<const Rel>(std::move(node), std::move(columns));
}

RelPtr scan(TableId table, std::string alias, Columns columns) {
  auto fields = map_to_vector(columns, [](const Column& c) { return StoredField{c.name, c.type}; });
  return make_rel(Scan{std::move(table), std::move(alias), std::move(fields)}, std::move(columns));
}

RelPtr named(std::string name, std::string alias, const RelPtr& query) {
  return make_rel(Named{std::move(name), std::move(alias), query},
                  new_columns(fields_of(query->columns)));
}

RelPtr filter(const RelPtr& input, ExprPtr condition) {
  return make_rel(Filter{input, std::move(condition)}, input->columns);
}

RelPtr project(RelPtr input, const NamedExprs& outputs) {
  return make_rel(Project{std::move(input), map_to_vector(outputs, &NamedExpr::expr)},
                  columns_for(outputs));
}

RelPtr join(JoinKind kind, const RelPtr& left, const RelPtr& right, ExprPtr condition) {
  Columns columns;
  const auto add = [&](const RelPtr& side, bool padded) {
    for (const auto& column : side->columns) columns.emplace_back(column).nullable |= padded;
  };
  add(left, kind == JoinKind::full);
  add(right, kind != JoinKind::inner);
  return make_rel(Join{kind, left, right, std::move(condition)}, std::move(columns));
}

RelPtr aggregate(RelPtr input, const NamedExprs& keys, const NamedExprs& aggregates) {
  for (const auto& key : keys) require_comparable(*key.expr, "grouped");
  auto columns = columns_for(keys);
  columns.append_range(columns_for(aggregates));
  return make_rel(Aggregate{std::move(input), map_to_vector(keys, &NamedExpr::expr),
                            map_to_vector(aggregates, &NamedExpr::expr)},
                  std::move(columns));
}

RelPtr distinct(const RelPtr& input) { return aggregate(input, refs(input->columns), {}); }

RelPtr sort(const RelPtr& input, std::vector<SortKey> keys) {
  for (const auto& key : keys) require_comparable(*key.expr, "sorted");
  return make_rel(Sort{input, std::move(keys)}, input->columns);
}

RelPtr limit(const RelPtr& input, ExprPtr count, ExprPtr offset) {
  return make_rel(Limit{input, std::move(count), std::move(offset)}, input->columns);
}

RelPtr union_all(std::vector<RelPtr> inputs, const Span& span) {
  auto outputs = map_to_vector(inputs, [](const RelPtr& input) { return refs(input->columns); });
  Columns columns;
  for (std::size_t at = 0; at < outputs.front().size(); ++at) {
    auto exprs = map_to_vector(outputs, [&](const NamedExprs& row) { return row[at].expr; });
    const Type type = unify(exprs, "UNION", span);
    for (std::size_t side = 0; side < outputs.size(); ++side) outputs[side][at].expr = exprs[side];
    columns.push_back(
        new_column(outputs.front()[at].name, type, std::ranges::any_of(exprs, &Expr::nullable)));
  }
  for (std::size_t side = 0; side < inputs.size(); ++side)
    inputs[side] = project(inputs[side], outputs[side]);
  return make_rel(UnionAll{std::move(inputs)}, std::move(columns));
}

NamedExprs refs(const Columns& columns) {
  return map_to_vector(columns,
                       [](const Column& column) { return NamedExpr{column.name, ref(column)}; });
}

std::vector<RelPtr> inputs_of(const Rel& rel) {
  std::vector<RelPtr> inputs;
  each_input(rel.node, [&](const RelPtr& input) { inputs.push_back(input); });
  return inputs;
}

Exprs exprs_of(const Rel& rel) {
  auto exprs = match(
      rel.node, [](const Scan&) { return Exprs{}; }, [](const Input&) { return Exprs{}; },
      [](const Named&) { return Exprs{}; }, [](const OneRow&) { return Exprs{}; },
      [](const UnionAll&) { return Exprs{}; }, [](const Filter& op) { return Exprs{op.condition}; },
      [](const Project& op) { return op.exprs; },
      [](const Join& op) { return Exprs{op.condition}; },
      [](const Aggregate& op) {
        auto all = op.keys;
        all.append_range(op.aggregates);
        return all;
      },
      [](const Sort& op) { return map_to_vector(op.keys, &SortKey::expr); },
      [](const Limit& op) { return Exprs{op.count, op.offset}; });
  std::erase(exprs, nullptr);
  return exprs;
}

void walk(const RelPtr& root, const std::function<void(const Rel&)>& visit) {
  std::set<const Rel*> seen{root.get()};
  for (std::vector pending{root}; !pending.empty();) {
    const auto rel = pending.back();
    pending.pop_back();
    visit(*rel);
    for (const auto& input : inputs_of(*rel)) {
      if (seen.insert(input.get()).second) pending.push_back(input);
    }
  }
}

RelPtr rewrite(const RelPtr& root, const std::function<RelPtr(const RelPtr&)>& change) {
  std::map<RelPtr, RelPtr> done;
  return rewrite(root, change, done);
}

}  // namespace pactline::ir
