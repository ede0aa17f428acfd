#include <algorithm>

#include "ir/build.hpp"
#include "ir/catalog.hpp"
#include "pactline/core/text.hpp"
#include "plan/pushdown.hpp"

namespace pactline::core {
namespace {

using ir::ExprPtr;
using ir::Exprs;
using ir::Fn;
using ir::RelPtr;

/// A tree of inner joins, taken apart.
struct InnerJoins {
  std::vector<RelPtr> tables;
  Exprs terms;

  void add(const RelPtr& rel, const Sources& sources) {
    const auto* join = std::get_if<ir::Join>(&rel->node);
    if (join == nullptr || join->kind != ir::JoinKind::inner || !rel->free.empty() ||
        ir::is_lateral(*join) || !is_movable(join->condition, sources)) {
      return tables.push_back(rel);
    }
    add(join->left, sources);
    add(join->right, sources);
    terms.append_range(ir::conjuncts(join->condition));
  }

  /// Joins two of the tables into the first, on the terms that need no other. Without `must`, only
  /// if there are some.
  bool merge(std::size_t first, std::size_t second, bool must) {
    const auto both =
        ir::join(ir::JoinKind::inner, tables[first], tables[second], ir::boolean(true));
    const auto rest = std::ranges::stable_partition(
        terms, [&](const ExprPtr& term) { return !reads_only(term, *both); });
    if (rest.empty() && !must) return false;
    tables[first] = ir::join(ir::JoinKind::inner, tables[first], tables[second],
                             ir::all_of({rest.begin(), rest.end()}));
    terms.erase(rest.begin(), rest.end());
    tables.erase(tables.begin() + static_cast<std::ptrdiff_t>(second));
    return true;
  }

  bool merge_neighbours(const Sources& sources) {
    const auto homes = map_to_vector(tables, sources.home_of);
    for (std::size_t first = 0; first < tables.size(); ++first) {
      for (auto second = first + 1; homes[first] && second < tables.size(); ++second) {
        if (homes[first] == homes[second] && merge(first, second, false)) return true;
      }
    }
    return false;
  }
};

/// Whether totals of parts give the total of the whole, exactly.
bool can_be_split(const ExprPtr& aggregate) {
  const auto& call = std::get<ir::Call>(aggregate->node);
  const bool is_exact_sum = call.function == Fn::sum && aggregate->type.kind == Kind::decimal;
  return !call.distinct &&
         (is_exact_sum ||
          std::ranges::contains(std::array{Fn::count, Fn::min, Fn::max, Fn::bool_and, Fn::bool_or},
                                call.function));
}

/// The whole's aggregate from that of each part. `padded` if a row may have met no part.
ExprPtr combine(const ExprPtr& aggregate, const ir::Column& part, bool padded) {
  const auto& call = std::get<ir::Call>(aggregate->node);
  auto value = ir::ref({part.id, part.name, part.type, true});
  if (call.function != Fn::count) return ir::call(call.function, {value});
  if (padded && call.args.empty()) value = ir::call(Fn::coalesce, {value, ir::integer(1)});
  return ir::call(Fn::sum, {value});
}

/// Whether the aggregate, on a row of nulls, adds what `combine` takes it to.
bool ignores_padding(const ExprPtr& aggregate) {
  const auto& call = std::get<ir::Call>(aggregate->node);
  if (call.args.empty()) return !call.filter;
  return !ir::contains(call.args.front(), [](const ir::Expr& part) {
    const auto* inner = std::get_if<ir::Call>(&part.node);
    if (inner == nullptr) return std::holds_alternative<ir::Case>(part.node);
    const bool is_logic = inner->function == Fn::all_of || inner->function == Fn::any_of ||
                          inner->function == Fn::concat_ws || inner->function == Fn::in_list;
    return is_logic || ir::catalog().at(inner->function).nulls != ir::Nulls::propagate;
  }) && !ir::columns_used(call.args.front()).empty();
}

/// `rel` with one side of its join aggregated first, or null if that would not keep its meaning.
RelPtr aggregate_side(const RelPtr& rel, const ir::Join& join, bool is_right,
                      const Sources& sources) {
  const auto& whole = std::get<ir::Aggregate>(rel->node);
  const auto& side = is_right ? join.right : join.left;
  const bool padded = is_right && join.kind == ir::JoinKind::left;
  const auto fits_side = [&](const ExprPtr& aggregate) {
    return can_be_split(aggregate) && is_movable(aggregate, sources) &&
           (ir::columns_used(aggregate).empty() || reads_only(aggregate, *side)) &&
           (!padded || ignores_padding(aggregate));
  };
  if (!sources.home_of(side) || !std::ranges::all_of(whole.aggregates, fits_side)) return nullptr;

  auto used = ir::columns_used(join.condition);
  for (const auto& key : whole.keys) used.merge(ir::columns_used(key));
  auto columns = side->columns;
  std::erase_if(columns, [&](const ir::Column& column) { return !used.contains(column.id); });
  const auto is_exact = [](const ir::Column& column) {
    return can_be_key(column.type.kind) && column.type.kind != Kind::floating;
  };
  if (columns.empty() || !std::ranges::all_of(columns, is_exact)) return nullptr;
  const ir::Aggregate first{side, map_to_vector(ir::refs(columns), &ir::NamedExpr::expr),
                            whole.aggregates};
  ir::NamedExprs totals;
  for (const auto& aggregate : whole.aggregates) {
    totals.push_back(
        {"total",
         combine(aggregate, columns.emplace_back(ir::new_column("part", aggregate->type, true)),
                 padded)});
  }
  const auto parts = ir::make_rel(first, columns);
  const auto joined = ir::join(join.kind, is_right ? join.left : parts,
                               is_right ? parts : join.right, join.condition);
  const auto grouped = ir::aggregate(
      joined,
      map_to_vector(whole.keys, [](const ExprPtr& key) { return ir::NamedExpr{"key", key}; }),
      totals);

  auto results = map_to_vector(ir::refs(grouped->columns), &ir::NamedExpr::expr);
  for (std::size_t at = 0; at < totals.size(); ++at) {
    auto& result = results[whole.keys.size() + at];
    if (ir::as_call(*whole.aggregates[at], Fn::count) != nullptr)
      result = ir::call(Fn::coalesce, {ir::cast(result, Kind::integer), ir::integer(0)});
  }
  return ir::make_rel(ir::Project{grouped, results}, rel->columns);
}

}  // namespace

RelPtr cluster_joins(const RelPtr& rel, const Sources& sources) {
  if (!ir::is_any_of<ir::Join>(*rel) || sources.home_of(rel)) return rel;
  InnerJoins joins;
  joins.add(rel, sources);
  std::erase_if(joins.terms,
                [](const ExprPtr& term) { return ir::same(*term, *ir::boolean(true)); });
  if (joins.tables.size() < 3) return rel;
  while (joins.merge_neighbours(sources)) {
  }
  while (joins.tables.size() > 1) joins.merge(0, 1, true);
  // The columns keep their places, which matter to a UNION.
  const auto& last = std::get<ir::Join>(joins.tables.front()->node);
  joins.terms.push_back(last.condition);
  return ir::make_rel(ir::Join{ir::JoinKind::inner, last.left, last.right, ir::all_of(joins.terms)},
                      rel->columns);
}

RelPtr aggregate_before_join(const RelPtr& rel, const Sources& sources) {
  const auto* aggregate = std::get_if<ir::Aggregate>(&rel->node);
  const auto* join =
      aggregate != nullptr ? std::get_if<ir::Join>(&aggregate->input->node) : nullptr;
  if (join == nullptr || join->kind == ir::JoinKind::full || ir::is_lateral(*join) ||
      aggregate->aggregates.empty() || sources.home_of(aggregate->input)) {
    return rel;
  }
  for (const bool is_right : {true, false}) {
    if (auto rewritten = aggregate_side(rel, *join, is_right, sources)) return rewritten;
  }
  return rel;
}

}  // namespace pactline::core
