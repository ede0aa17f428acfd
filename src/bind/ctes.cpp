#include <algorithm>

#include "bind/query_binder.hpp"
#include "ir/build.hpp"
#include "ir/catalog.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

/// Any column may grow from round to round, or turn null.
Fields room_to_grow(Fields fields) {
  for (auto& field : fields) {
    field.nullable = true;
    if (field.type.kind == Kind::decimal || field.type.element_kind == Kind::decimal)
      field.type.precision = max_precision;
  }
  return fields;
}

/// Widens `fields` to hold the step's values, and says whether one had to be.
bool widen(Fields& fields, const ir::NamedExprs& step, const Span& span) {
  const auto before = fields;
  for (std::size_t at = 0; at < fields.size(); ++at) {
    ir::Exprs both{ir::null_of(fields[at].type), step[at].expr};
    fields[at].type = ir::unify(both, "one column", span);
  }
  fields = room_to_grow(fields);
  return !std::ranges::equal(before, fields, {}, &Field::type, &Field::type);
}

ir::RelPtr cast_to(const Fields& fields, const ir::RelPtr& rows, ir::NamedExprs outputs) {
  for (std::size_t at = 0; at < fields.size(); ++at)
    outputs[at] = {fields[at].name, ir::cast(outputs[at].expr, fields[at].type)};
  return ir::project(rows, outputs);
}

/// Each round sees only the round before, so whatever needs all the rows would be misled.
void refuse_whole_table_uses(const ir::RelPtr& step, ir::ColumnId token, const Span& span) {
  ir::walk(step, [&](const ir::Rel& rel) {
    const auto* join = std::get_if<ir::Join>(&rel.node);
    const bool pads_it = join != nullptr &&
                         (join->kind == ir::JoinKind::full ||
                          (join->kind == ir::JoinKind::left && join->right->free.contains(token)));
    const auto* grouping = std::get_if<ir::Aggregate>(&rel.node);
    if (rel.free.contains(token) && (pads_it || ir::is_any_of<ir::Limit>(rel) ||
                                     (grouping != nullptr && !grouping->aggregates.empty()))) {
      refuse_construct(span,
                       "an aggregate, a LIMIT or an outer join over a recursive CTE's own rows",
                       "do that after the CTE");
    }
  });
}

}  // namespace

void QueryBinder::bind_ctes(const PgQuery__WithClause& with) {
  const auto outer_count = ctes_.size();
  for (const auto* node : syntax::Nodes(with.ctes, with.n_ctes)) {
    const auto& cte = *node->common_table_expr;
    const auto span = tree_.span(cte.location);
    if (cte.ctequery->node_case != PG_QUERY__NODE__NODE_SELECT_STMT)
      refuse_construct(span, "a CTE that writes", "a step only reads");
    if (cte.search_clause != nullptr || cte.cycle_clause != nullptr)
      refuse_construct(span, "SEARCH or CYCLE", "carry a path in a column");
    if (auto siblings = std::span(ctes_).subspan(outer_count);
        find_named(siblings, cte.ctename) != nullptr) {
      fail(code::sql_ambiguous_name, span, fmt("two CTEs are named `{}`", cte.ctename),
           "rename one");
    }
    auto query = with.recursive != 0 ? bind_recursive(cte) : nullptr;
    if (!query) {
      auto plain = *this;
      const auto refuse = [](const auto&, const Span& use) -> ir::RelPtr {
        refuse_construct(use, "this recursion",
                         "write `first rows UNION [ALL] a query of the CTE`");
      };
      if (with.recursive != 0) plain.ctes_.push_back({cte.ctename, refuse});
      query = rename(plain.bind(*cte.ctequery->select_stmt).rows,
                     {cte.aliascolnames, cte.n_aliascolnames}, span);
    }
    ctes_.push_back(
        {cte.ctename, [name = std::string(cte.ctename), query](const auto& alias, const Span&) {
           return ir::named(name, alias, query);
         }});
  }
}

// Null if the CTE does not name itself.
ir::RelPtr QueryBinder::bind_recursive(const PgQuery__CommonTableExpr& cte) const {
  const auto span = tree_.span(cte.location);
  const auto& select = *cte.ctequery->select_stmt;
  if (select.op != PG_QUERY__SET_OPERATION__SETOP_UNION || syntax::has_own_clauses(select))
    return nullptr;
  const auto anchor =
      rename(bind(*select.larg).rows, {cte.aliascolnames, cte.n_aliascolnames}, span);
  const auto token = ir::new_column("", Kind::integer, false).id;
  auto fields = room_to_grow(ir::fields_of(anchor->columns));
  int uses = 0;
  auto inner = *this;
  inner.ctes_.push_back({cte.ctename, [&](const auto& alias, const Span& use) {
                           if (++uses > 1)
                             refuse_construct(use, "a second use of a recursive CTE inside itself",
                                              "join it with another table");
                           return ir::make_rel(ir::LastRound{token, alias},
                                               ir::new_columns(fields));
                         }});
  constexpr int most_passes = 3;
  for (int pass = 0; pass < most_passes; ++pass, uses = 0) {
    const auto step = inner.bind_open(*select.rarg);
    if (uses == 0) return nullptr;
    align({{anchor, ir::refs(anchor->columns)}, step});
    if (widen(fields, step.outputs, span)) continue;
    refuse_whole_table_uses(step.rows, token, span);
    const ir::Recursive recursive{token, cast_to(fields, anchor, ir::refs(anchor->columns)),
                                  cast_to(fields, step.rows, step.outputs), select.all == 0};
    auto query = ir::make_rel(recursive, ir::new_columns(fields));
    if (!query->free.empty())
      refuse_construct(span, "a recursive CTE that reads an outer query", "move it to the top");
    for (const auto& output : recursive.distinct ? ir::refs(query->columns) : ir::NamedExprs{}) {
      if (output.expr->type.kind == Kind::interval)
        refuse_construct(span, "a recursive UNION of intervals",
                         "use UNION ALL, or `extract(epoch from …)`");
      ir::require_comparable(*ir::make_expr(output.expr->node, output.expr->type, true, span),
                             "compared by UNION");
    }
    return query;
  }
  fail(code::type_mismatch, span, "a column of this CTE gains decimal places in every round",
       "`round` it in the recursive part");
}

}  // namespace pactline::core
