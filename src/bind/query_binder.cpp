#include "bind/query_binder.hpp"

#include "base/format.hpp"
#include "ir/build.hpp"
#include "ir/catalog.hpp"

namespace pactline {
namespace {

bool has_own_clauses(const syntax::Select& select) {
  return select.with_clause != nullptr || select.n_sort_clause > 0 ||
         select.limit_count != nullptr || select.limit_offset != nullptr;
}

/// The sides of a chain of one kind of UNION, left to right.
std::vector<const syntax::Select*> union_sides(const syntax::Select& select) {
  std::vector<const syntax::Select*> sides{select.rarg};
  const auto* left = select.larg;
  for (; left->op == select.op && left->all == select.all && !has_own_clauses(*left);
       left = left->larg) {
    sides.push_back(left->rarg);
  }
  sides.push_back(left);
  return {sides.rbegin(), sides.rend()};
}

}  // namespace

BoundQuery bind_query(const SourceText& sql, const Environment& environment) {
  const auto tree = syntax::Tree::of_query(sql);
  return QueryBinder(tree, environment).bind(tree.select());
}

ir::ExprPtr bind_condition(const SourceText& sql, const ir::Columns& row) {
  const auto tree = syntax::Tree::of_expression(sql);
  const auto& select = tree.select();
  const bool has_more =
      select.n_from_clause + select.n_group_clause + select.n_distinct_clause > 0 ||
      select.where_clause != nullptr || select.having_clause != nullptr || has_own_clauses(select);
  if (select.n_target_list != 1 || has_more || *select.target_list[0]->res_target->name != '\0') {
    fail(code::sql_syntax, sql.whole(), "a check is one condition on one row",
         "write it like `shipped >= ordered`");
  }
  const Environment environment{.parameter = [](const auto&, const Span& span) -> ir::ExprPtr {
    refuse_construct(span, "a parameter in a check",
                     "a contract is the same for every run: write the value");
  }};
  const Scope scope("", row);
  const auto& written = *select.target_list[0]->res_target->val;
  return ir::condition(ExpressionBinder(tree, environment, scope).bind_plain(written, "a check"),
                       "a check");
}

BoundQuery QueryBinder::bind(const syntax::Select& select) {
  auto query = bind_open(select);
  auto spans = map_to_vector(query.outputs, [](const auto& output) { return output.expr->span; });
  return {close(std::move(query)), std::move(spans)};
}

ir::RelPtr QueryBinder::close(OpenQuery query) {
  for (auto& output : query.outputs) output.expr = ir::settle(output.expr);
  return ir::project(query.rows, query.outputs);
}

QueryBinder::OpenQuery QueryBinder::bind_open(const syntax::Select& select) {
  if (select.into_clause != nullptr || select.n_locking_clause > 0) {
    refuse_construct(tree_.span_of(select.base), "SELECT with INTO or FOR", "a step only reads");
  }
  auto inner = *this;
  if (select.with_clause != nullptr) inner.bind_ctes(*select.with_clause);
  const bool is_union = select.op != PG_QUERY__SET_OPERATION__SETOP_NONE;
  if (!is_union && select.n_values_lists == 0) return inner.bind_select(select);
  auto query = is_union ? inner.bind_union(select) : inner.bind_values(select);
  const Scope scope("", query.rows->columns);
  auto order = inner.bind_order(select, query.outputs, scope);
  for (const auto& key : order) refuse_aggregates(key.expr, "the ORDER BY of a UNION");
  query.rows = sort_and_limit(select, query.rows, std::move(order));
  return query;
}

void QueryBinder::bind_ctes(const PgQuery__WithClause& with) {
  if (with.recursive != 0) refuse_construct(tree_.span(with.location), "WITH RECURSIVE");
  const auto outer_count = ctes_.size();
  for (const auto* node : syntax::Nodes(with.ctes, with.n_ctes)) {
    const auto& cte = *node->common_table_expr;
    const auto span = tree_.span(cte.location);
    if (cte.ctequery->node_case != PG_QUERY__NODE__NODE_SELECT_STMT) {
      refuse_construct(span, "a CTE that writes", "a step only reads");
    }
    if (auto siblings = std::span(ctes_).subspan(outer_count);
        find_named(siblings, cte.ctename) != nullptr) {
      fail(code::sql_ambiguous_name, span, fmt("two CTEs are named `{}`", cte.ctename),
           "rename one");
    }
    const auto query = bind(*cte.ctequery->select_stmt).rows;
    ctes_.push_back({cte.ctename, rename(query, {cte.aliascolnames, cte.n_aliascolnames}, span)});
  }
}

QueryBinder::OpenQuery QueryBinder::bind_union(const syntax::Select& select) {
  const auto span = tree_.span_of(select.rarg->base);
  if (select.op != PG_QUERY__SET_OPERATION__SETOP_UNION)
    refuse_construct(span, "INTERSECT or EXCEPT", "use a join");
  auto query = unite(
      map_to_vector(union_sides(select), [&](const auto* side) { return bind_open(*side); }), span);
  if (select.all != 0) return query;
  for (const auto& output : query.outputs)
    ir::require_comparable(*output.expr, "compared by UNION");
  query.rows = ir::distinct(query.rows);
  for (std::size_t at = 0; at < query.outputs.size(); ++at) {
    query.outputs[at].expr = ir::ref(query.rows->columns[at], query.outputs[at].expr->span);
  }
  return query;
}

QueryBinder::OpenQuery QueryBinder::bind_values(const syntax::Select& select) {
  constexpr std::size_t most_rows = 400;
  const auto span = tree_.span_of(select.base);
  if (select.n_values_lists > most_rows) {
    fail(code::over_limit, span, "VALUES has more than 400 rows",
         "put them in a CSV file, and extract that");
  }
  const Scope nothing;
  std::vector<OpenQuery> rows;
  for (const auto* list : syntax::Nodes(select.values_lists, select.n_values_lists)) {
    auto& row = rows.emplace_back(ir::make_rel(ir::OneRow{}, {}));
    for (const auto* item : syntax::Nodes(list->list->items, list->list->n_items)) {
      row.outputs.push_back({fmt("column{}", row.outputs.size() + 1),
                             expressions(nothing).bind_plain(*item, "VALUES")});
    }
  }
  return unite(std::move(rows), span);
}

QueryBinder::OpenQuery QueryBinder::unite(std::vector<OpenQuery> sides, const Span& span) {
  const auto width = sides.front().outputs.size();
  for (const auto& side : sides) {
    if (side.outputs.size() == width) continue;
    fail(code::type_mismatch, side.outputs.front().expr->span,
         fmt("this has {}, and the first has {}", counted(std::ssize(side.outputs), "column"),
             width),
         "give each the same columns, in the same order");
  }
  for (std::size_t at = 0; at < width; ++at) {
    auto exprs = map_to_vector(sides, [&](const OpenQuery& side) { return side.outputs[at].expr; });
    ir::unify(exprs, "one column", exprs.back()->span);
    for (std::size_t side = 0; side < sides.size(); ++side)
      sides[side].outputs[at].expr = exprs[side];
  }
  OpenQuery united{ir::union_all(map_to_vector(sides, close), span), sides.front().outputs};
  for (std::size_t at = 0; at < width; ++at) {
    united.outputs[at].expr = ir::ref(united.rows->columns[at], united.outputs[at].expr->span);
  }
  return united;
}

}  // namespace pactline
