#include <algorithm>

#include "bind/query_binder.hpp"
#include "bind/row_order.hpp"
#include "ir/build.hpp"
#include "ir/catalog.hpp"
#include "pactline/core/array.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

using ir::ExprPtr;
using ir::Fn;
using ir::Subquery;

constexpr std::size_t longest_list = 1000;

/// Whether the comparison is true for any of the query's rows, or for all. It is null where that
/// depends on a comparison that is.
ExprPtr quantify(const std::string& symbol, bool for_all, const ir::Exprs& left,
                 const ir::RelPtr& query, Correlation correlation, const Span& span) {
  auto right = map_to_vector(ir::refs(query->columns), &ir::NamedExpr::expr);
  const auto negate_if_all = [&](const ExprPtr& test) {
    return for_all ? ir::call(Fn::negation, {test}, span) : test;
  };
  if (left.size() == 1 && right.size() == 1 && symbol == (for_all ? "<>" : "=") &&
      can_be_key(right[0]->type.kind)) {
    const auto pair = ir::children(*ir::call(Fn::equal, {left[0], right[0]}, span));
    return negate_if_all(correlation.use(Subquery::Use::contains,
                                         ir::project(query, {{"value", pair[1]}}), span, pair[0]));
  }
  const auto inside =
      map_to_vector(left, [&](const ExprPtr& value) { return correlation.pass(value); });
  const auto hit =
      negate_if_all(ir::condition(compare_rows(symbol, inside, right, span), "ANY or ALL"));
  const auto exists = [&](const ExprPtr& test) {
    return correlation.use(Subquery::Use::exists, ir::filter(query, test), span);
  };
  return negate_if_all(
      ir::case_when({{exists(hit), ir::boolean(true)},
                     {exists(ir::call(Fn::is_null, {hit})), ir::null_of(Kind::boolean)}},
                    ir::boolean(false), span));
}

/// The elements of an array that is known before the run, if they are few.
std::optional<ir::Exprs> listed_elements(const ExprPtr& array) {
  if (const auto* written = ir::as_call(*array, Fn::array_of)) return written->args;
  const auto* parameter = std::get_if<ir::Parameter>(&array->node);
  const auto* bytes = std::get_if<std::string>(
      parameter != nullptr && parameter->value ? &*parameter->value : ir::as_literal(*array));
  const Type type = array->type.element();
  const auto element = [&](std::size_t position, std::optional<Value> value) {
    if (parameter == nullptr) return ir::literal(*value, type, array->span);
    return ir::make_expr(ir::Parameter{fmt("{}[{}]", parameter->name, position), std::move(value)},
                         type, true, array->span);
  };
  if (parameter != nullptr && !parameter->value) return ir::Exprs{element(1, std::nullopt)};
  if (bytes == nullptr) return std::nullopt;
  ir::Exprs elements;
  for (auto& value : values_of(*bytes, type))
    elements.push_back(element(elements.size() + 1, std::move(value)));
  return elements.size() <= longest_list ? std::optional(elements) : std::nullopt;
}

/// `ARRAY(SELECT …)` keeps its query's order.
ir::RelPtr collect_in_order(const ir::RelPtr& query, const Span& span) {
  const auto* project = std::get_if<ir::Project>(&query->node);
  const auto* limit = std::get_if<ir::Limit>(&project->input->node);
  const auto* sort =
      std::get_if<ir::Sort>(&(limit != nullptr ? limit->input : project->input)->node);
  const auto& value = project->exprs.front();
  ir::Call list{.function = Fn::array_agg,
                .args = {value},
                .order = sort != nullptr ? sort->keys : position_order(*project->input)};
  if (list.order.empty() && (is_sorted(*query) || is_expanded(*query))) {
    fail(code::sql_unsupported, span, "ARRAY does not see the order in which these rows were made",
         "give its query an ORDER BY");
  }
  ir::require_comparable(*value, "collected by ARRAY");
  list.order.push_back({value});
  const auto lists = ir::aggregate(project->input, {}, {{"array", ir::call(list, span)}});
  const auto& found = lists->columns.front();
  return ir::project(
      lists, {{"array", ir::call(Fn::coalesce,
                                 {ir::ref(found), ir::literal(std::string("[]"), found.type)})}});
}

}  // namespace

ExprPtr ExpressionBinder::bind_subquery(const PgQuery__SubLink& link) {
  const auto span = tree_.span(link.location);
  Correlation correlation;
  const auto query = query_.bind_inner(*link.subselect->select_stmt, scope_, &correlation);
  if (!std::ranges::includes(ir::ColumnSet(std::from_range, correlation.parameters), query->free)) {
    refuse_construct(span, "a recursive CTE's name inside a subquery", "join with it");
  }
  if (link.sub_link_type == PG_QUERY__SUB_LINK_TYPE__EXISTS_SUBLINK)
    return correlation.use(Subquery::Use::exists, query, span);
  if (link.testexpr != nullptr) {
    const auto symbol =
        link.n_oper_name == 0 ? "=" : syntax::builtin_name({link.oper_name, link.n_oper_name});
    return quantify(symbol, link.sub_link_type == PG_QUERY__SUB_LINK_TYPE__ALL_SUBLINK,
                    bind_row(*link.testexpr), query, correlation, span);
  }
  if (query->columns.size() != 1) {
    fail(code::type_mismatch, span,
         fmt("this subquery has {} columns, and is used as one value", query->columns.size()),
         "select one");
  }
  const bool is_array = link.sub_link_type == PG_QUERY__SUB_LINK_TYPE__ARRAY_SUBLINK;
  return correlation.use(Subquery::Use::value, is_array ? collect_in_order(query, span) : query,
                         span);
}

ExprPtr ExpressionBinder::bind_array_test(const PgQuery__AExpr& op) {
  const auto span = tree_.span(op.location);
  const auto symbol = syntax::builtin_name({op.name, op.n_name});
  const bool for_all = op.kind == PG_QUERY__A__EXPR__KIND__AEXPR_OP_ALL;
  const auto value = bind(*op.lexpr);
  ir::Exprs array{bind(*op.rexpr)};
  if (array[0]->type.kind == Kind::unknown && value->type.kind != Kind::array)
    array[0] = ir::cast(array[0], Type::array_of(ir::settle(value)->type));
  if (array[0]->type.kind != Kind::array)
    ir::Arguments{array, for_all ? "ALL" : "ANY", span}.refuse(0, "an array or a subquery");

  // A list runs on every engine, and can use an index.
  if (auto elements = listed_elements(array[0])) {
    if (symbol == (for_all ? "<>" : "=") && !elements->empty()) {
      elements->insert(elements->begin(), value);
      auto listed = ir::call(Fn::in_list, *elements, span);
      return for_all ? ir::call(Fn::negation, {listed}, span) : listed;
    }
    auto tests = map_to_vector(*elements, [&](const ExprPtr& element) {
      return ir::condition(apply_operator(symbol, value, element, span), "ANY or ALL");
    });
    return for_all ? ir::all_of(std::move(tests)) : ir::any_of(std::move(tests));
  }
  Correlation correlation;
  const auto rows = ir::expand(ir::call(Fn::unnest, {correlation.pass(array[0])}, span), "element");
  auto test = quantify(symbol, for_all, {value}, ir::keep_columns(rows, {}), correlation, span);
  return ir::case_when({{ir::call(Fn::is_not_null, array), test}}, nullptr, span);
}

}  // namespace pactline::core
