#include <algorithm>
#include <ranges>

#include "base/format.hpp"
#include "bind/query_binder.hpp"
#include "ir/build.hpp"
#include "ir/facts.hpp"

namespace pactline {
namespace {

using ir::ExprPtr;
using ir::JoinKind;

/// A column that USING or NATURAL makes of one from each side.
struct Merged {
  std::string name;
  ir::Column left;
  ir::Column right;
};

Names shared_names(const PgQuery__JoinExpr& join, const Scope& left, const Scope& right) {
  if (join.is_natural == 0) return syntax::strings({join.using_clause, join.n_using_clause});
  auto names = names_of(left.expand("", {}));
  std::erase_if(names, [&](const auto& name) { return !right.has(name); });
  return names;
}

/// Puts the merged columns first in the scope, and hides the ones that they stand for.
ir::RelPtr add_merged(const ir::RelPtr& rows, const std::vector<Merged>& merged,
                      PgQuery__JoinType type, Scope& scope, const Span& span) {
  ir::Project computed{rows, map_to_vector(ir::refs(rows->columns), &ir::NamedExpr::expr)};
  auto columns = rows->columns;
  std::vector<Scope::Entry> entries;
  for (const auto& [name, left, right] : merged) {
    ir::Exprs sides{ir::ref(scope.find(left.id)->column), ir::ref(scope.find(right.id)->column)};
    ir::unify(sides, "USING", span);
    const auto value = type == PG_QUERY__JOIN_TYPE__JOIN_FULL
                           ? ir::call(ir::Fn::coalesce, sides, span)
                           : sides[type == PG_QUERY__JOIN_TYPE__JOIN_RIGHT ? 1 : 0];
    if (const auto* id = ir::as_column(*value)) {
      entries.push_back({"", name, scope.find(*id)->column, false, scope.find(*id)->table_key});
    } else {
      computed.exprs.push_back(value);
      entries.push_back(
          {"", name, columns.emplace_back(ir::new_column(name, value->type, value->nullable))});
    }
    for (auto& entry : scope.entries)
      entry.needs_table |= entry.column.id == left.id || entry.column.id == right.id;
  }
  scope.entries.insert_range(scope.entries.begin(), entries);
  return columns.size() == rows->columns.size()
             ? rows
             : ir::make_rel(std::move(computed), std::move(columns));
}

/// `rows` with `term` in the condition of the inner join whose sides it connects, or null.
ir::RelPtr with_join_term(const ir::RelPtr& rows, const ExprPtr& term) {
  const auto* join = std::get_if<ir::Join>(&rows->node);
  if (join == nullptr || join->kind == JoinKind::full) return nullptr;
  if (const auto left = with_join_term(join->left, term))
    return ir::join(join->kind, left, join->right, join->condition);
  if (join->kind != JoinKind::inner || !ir::as_equality(term, *join->left, *join->right))
    return nullptr;
  auto terms = ir::conjuncts(join->condition);
  std::erase_if(terms, [](const ExprPtr& old) { return ir::same(*old, *ir::boolean(true)); });
  terms.push_back(term);
  return ir::join(JoinKind::inner, join->left, join->right, ir::all_of(terms));
}

}  // namespace

QueryBinder::Source QueryBinder::bind_from(syntax::Nodes items) {
  if (items.empty()) return {ir::make_rel(ir::OneRow{}, {})};
  auto source = bind_from_item(*items.front());
  for (const auto* item : items.subspan(1)) {
    const auto next = bind_from_item(*item);
    source.scope.append(next.scope, tree_.span_of(item->base));
    source.rows = ir::join(JoinKind::inner, source.rows, next.rows, ir::boolean(true));
  }
  return source;
}

QueryBinder::Source QueryBinder::bind_from_item(const syntax::Node& item) {
  const auto span = tree_.span_of(item.base);
  switch (item.node_case) {
    case PG_QUERY__NODE__NODE_RANGE_VAR: return bind_table(*item.range_var);
    case PG_QUERY__NODE__NODE_JOIN_EXPR:
      return bind_join(*item.join_expr, tree_.span_of(item.join_expr->rarg->base));
    case PG_QUERY__NODE__NODE_RANGE_SUBSELECT: {
      const auto& subquery = *item.range_subselect;
      if (subquery.lateral != 0) refuse_construct(span, "LATERAL");
      const auto& alias = *subquery.alias;
      const auto rows = rename(bind(*subquery.subquery->select_stmt).rows,
                               {alias.colnames, alias.n_colnames}, span);
      return {rows, Scope(alias.aliasname, rows->columns)};
    }
    default: refuse_construct(span, "a function or a sample in FROM");
  }
}

QueryBinder::Source QueryBinder::bind_table(const PgQuery__RangeVar& table) {
  const auto span = tree_.span(table.location);
  Names parts{table.catalogname, table.schemaname, table.relname};
  std::erase(parts, "");
  const auto name = join(parts, ".");
  const std::string alias = table.alias != nullptr ? table.alias->aliasname : table.relname;
  auto innermost_first = ctes_ | std::views::reverse;
  const auto* cte = find_named(innermost_first, name);
  auto [rows, key] = cte != nullptr ? NamedTable{ir::named(cte->name, alias, cte->query)}
                                    : environment_.table(name, alias, span, names_of(ctes_));
  if (table.alias != nullptr && table.alias->n_colnames > 0) {
    rows = rename(rows, {table.alias->colnames, table.alias->n_colnames}, span);
    key.clear();
  }
  return {rows, Scope(alias, rows->columns, key)};
}

QueryBinder::Source QueryBinder::bind_join(const PgQuery__JoinExpr& join, const Span& span) {
  if (join.alias != nullptr || join.join_using_alias != nullptr) {
    refuse_construct(span, "an alias for a join", "make it a subquery");
  }
  const auto left = bind_from_item(*join.larg);
  const auto right = bind_from_item(*join.rarg);
  auto scope = left.scope;
  scope.append(right.scope, span);

  ir::Exprs terms;
  std::vector<Merged> merged;
  for (const auto& name : shared_names(join, left.scope, right.scope)) {
    const auto& first = left.scope.resolve("", name, span);
    const auto& pair =
        merged.emplace_back(first.name, first.column, right.scope.resolve("", name, span).column);
    terms.push_back(ir::call(ir::Fn::equal, {ir::ref(pair.left), ir::ref(pair.right)}, span));
  }
  if (join.quals != nullptr)
    terms.push_back(ir::condition(expressions(scope).bind_plain(*join.quals, "ON"), "ON"));

  const auto condition = ir::all_of(terms);
  ir::RelPtr rows;
  switch (join.jointype) {
    case PG_QUERY__JOIN_TYPE__JOIN_LEFT:
      rows = ir::join(JoinKind::left, left.rows, right.rows, condition);
      break;
    case PG_QUERY__JOIN_TYPE__JOIN_RIGHT:
      rows = ir::join(JoinKind::left, right.rows, left.rows, condition);
      break;
    case PG_QUERY__JOIN_TYPE__JOIN_FULL:
      rows = ir::join(JoinKind::full, left.rows, right.rows, condition);
      break;
    default: rows = ir::join(JoinKind::inner, left.rows, right.rows, condition);
  }
  scope.refresh(*rows);
  rows = add_merged(rows, merged, join.jointype, scope, span);
  return {rows, scope};
}

ir::RelPtr QueryBinder::rename(const ir::RelPtr& rows, syntax::Nodes names, const Span& span) {
  if (names.empty()) return rows;
  if (names.size() > rows->columns.size()) {
    fail(code::type_mismatch, span,
         fmt("{} names are given for {}", names.size(),
             counted(std::ssize(rows->columns), "column")),
         "give at most one name for each");
  }
  auto outputs = ir::refs(rows->columns);
  const auto given = syntax::strings(names);
  for (std::size_t at = 0; at < given.size(); ++at) outputs[at].name = given[at];
  return ir::project(rows, outputs);
}

ir::RelPtr QueryBinder::filter_joined(ir::RelPtr rows, const ExprPtr& condition) {
  ir::Exprs rest;
  for (const auto& term : ir::conjuncts(condition)) {
    if (auto joined = with_join_term(rows, term)) {
      rows = std::move(joined);
    } else {
      rest.push_back(term);
    }
  }
  return rest.empty() ? rows : ir::filter(rows, ir::all_of(rest));
}

}  // namespace pactline
