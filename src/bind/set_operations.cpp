#include "bind/query_binder.hpp"
#include "ir/build.hpp"
#include "ir/catalog.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

using ir::Fn;
using ir::RelPtr;

/// The sides of a chain of one kind of UNION, left to right, or else the two sides.
std::vector<const syntax::Select*> sides_of(const syntax::Select& select) {
  std::vector<const syntax::Select*> sides{select.rarg};
  const auto* left = select.larg;
  const bool chains = select.op == PG_QUERY__SET_OPERATION__SETOP_UNION;
  for (; chains && left->op == select.op && left->all == select.all &&
         !syntax::has_own_clauses(*left);
       left = left->larg) {
    sides.push_back(left->rarg);
  }
  sides.push_back(left);
  return {sides.rbegin(), sides.rend()};
}

/// Numbers the copies of each row, so that the third on one side meets the third on the other.
RelPtr number_copies(const RelPtr& rows) {
  const ir::Window copies{.partition =
                              map_to_vector(ir::refs(rows->columns), &ir::NamedExpr::expr)};
  return ir::windowed(rows,
                      {{"copy", ir::call({.function = Fn::row_number, .window = copies}, {})}});
}

/// INTERSECT and EXCEPT as a grouping of both sides' rows, which every engine can do.
RelPtr compare_sides(std::vector<RelPtr> sides, bool intersects, bool keeps_copies) {
  const auto width = std::ssize(sides.front()->columns);
  for (auto& side : sides) {
    side = ir::extend(keeps_copies ? number_copies(side) : side,
                      {{"is_first", ir::boolean(&side == sides.data())}});
  }
  const auto both = ir::union_all(sides);
  const auto is_first = ir::ref(both->columns.back());
  const auto groups =
      ir::aggregate(both, ir::refs({both->columns.begin(), both->columns.end() - 1}),
                    {{"in_first", ir::call(Fn::bool_or, {is_first})},
                     {"only_in_first", ir::call(Fn::bool_and, {is_first})}});
  const auto only_in_first = ir::ref(groups->columns.back());
  const auto in_both =
      ir::all_of({ir::ref(groups->columns.end()[-2]), ir::call(Fn::negation, {only_in_first})});
  return ir::project(ir::filter(groups, intersects ? in_both : only_in_first),
                     ir::refs({groups->columns.begin(), groups->columns.begin() + width}));
}

ir::NamedExprs outputs_like(const ir::NamedExprs& written, const RelPtr& rows) {
  auto outputs = written;
  for (std::size_t at = 0; at < outputs.size(); ++at)
    outputs[at].expr = ir::ref(rows->columns[at], written[at].expr->span);
  return outputs;
}

}  // namespace

QueryBinder::OpenQuery QueryBinder::bind_set_operation(const syntax::Select& select) const {
  const auto written =
      map_to_vector(sides_of(select), [&](const auto* side) { return bind_open(*side); });
  const auto sides = align(written);
  const bool unites = select.op == PG_QUERY__SET_OPERATION__SETOP_UNION;
  for (const auto& output : unites&& select.all != 0
                                ? ir::NamedExprs{}
                                : outputs_like(written.front().outputs, sides.front())) {
    ir::require_comparable(*output.expr, "compared by a set operation");
  }
  auto rows = unites ? ir::union_all(sides)
                     : compare_sides(sides, select.op == PG_QUERY__SET_OPERATION__SETOP_INTERSECT,
                                     select.all != 0);
  if (unites && select.all == 0) rows = ir::distinct(rows);
  return {rows, outputs_like(written.front().outputs, rows)};
}

QueryBinder::OpenQuery QueryBinder::bind_values(const syntax::Select& select) const {
  constexpr std::size_t most_rows = 400;
  if (select.n_values_lists > most_rows) {
    fail(code::over_limit, tree_.span_of(select.base), "VALUES has more than 400 rows",
         "put them in a CSV file, and extract that");
  }
  const Scope nothing;
  std::vector<OpenQuery> written;
  for (const auto* list : syntax::Nodes(select.values_lists, select.n_values_lists)) {
    auto& row = written.emplace_back(ir::make_rel(ir::OneRow{}, {}));
    for (const auto* item : syntax::Nodes(list->list->items, list->list->n_items)) {
      row.outputs.push_back({fmt("column{}", row.outputs.size() + 1),
                             expressions(nothing).bind_plain(*item, "VALUES")});
    }
  }
  const auto rows = ir::union_all(align(written));
  return {rows, outputs_like(written.front().outputs, rows)};
}

// Gives every side the same types.
std::vector<RelPtr> QueryBinder::align(std::vector<OpenQuery> sides) {
  const auto width = sides.front().outputs.size();
  for (const auto& side : sides) {
    if (side.outputs.size() == width) continue;
    fail(code::type_mismatch, side.outputs.front().expr->span,
         fmt("this has {}, but the first one has {}", counted(std::ssize(side.outputs), "column"),
             width),
         "give each the same columns, in the same order");
  }
  for (std::size_t at = 0; at < width; ++at) {
    auto exprs = map_to_vector(sides, [&](const OpenQuery& side) { return side.outputs[at].expr; });
    ir::unify(exprs, "one column", Span(exprs.back()->span));
    for (std::size_t side = 0; side < sides.size(); ++side)
      sides[side].outputs[at].expr = exprs[side];
  }
  return map_to_vector(sides, close);
}

}  // namespace pactline::core
