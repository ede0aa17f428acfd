#include "sql/rewrites.hpp"

#include "ir/build.hpp"

namespace pactline::sql {
namespace {

using ir::RelPtr;

/// `rows` with one more column, which is null only where a join has padded it.
RelPtr with_marker(const RelPtr& rows) {
  ir::Project marked{rows, map_to_vector(ir::refs(rows->columns), &ir::NamedExpr::expr)};
  auto columns = rows->columns;
  marked.exprs.push_back(ir::boolean(true));
  columns.push_back(ir::new_column("matched", Kind::boolean, false));
  return ir::make_rel(std::move(marked), std::move(columns));
}

/// A left join, and then the right rows that found no partner.
RelPtr expand_full_join(const RelPtr& rel) {
  const auto* join = std::get_if<ir::Join>(&rel->node);
  if (join == nullptr || join->kind != ir::JoinKind::full) return rel;
  const auto matched = ir::join(ir::JoinKind::left, join->left, join->right, join->condition);
  const auto reversed =
      ir::join(ir::JoinKind::left, join->right, with_marker(join->left), join->condition);
  const auto unmatched =
      ir::filter(reversed, ir::call(ir::Fn::is_null, {ir::ref(reversed->columns.back())}));
  return ir::make_rel(ir::UnionAll{{matched, ir::project(unmatched, ir::refs(rel->columns))}},
                      rel->columns);
}

}  // namespace

RelPtr lower(const RelPtr& query, const Capabilities& capabilities) {
  return capabilities.full_joins ? query : ir::rewrite(query, expand_full_join);
}

}  // namespace pactline::sql
