#include <algorithm>

#include "base/format.hpp"
#include "bind/grouping.hpp"
#include "bind/query_binder.hpp"
#include "ir/build.hpp"
#include "ir/catalog.hpp"

namespace pactline {
namespace {

using ir::ExprPtr;

constexpr std::size_t most_outputs = 1000;

/// The table of a `*` or `table.*`, which is empty for the first. Nothing for other expressions.
std::optional<std::string> star_of(const syntax::Node& node) {
  if (node.node_case != PG_QUERY__NODE__NODE_COLUMN_REF) return std::nullopt;
  const syntax::Nodes parts(node.column_ref->fields, node.column_ref->n_fields);
  if (parts.size() > 2 || parts.back()->node_case != PG_QUERY__NODE__NODE_A_STAR)
    return std::nullopt;
  return parts.size() == 2 ? parts[0]->string->sval : "";
}

std::string bare_name(const syntax::Node& node) {
  const bool is_bare =
      node.node_case == PG_QUERY__NODE__NODE_COLUMN_REF && node.column_ref->n_fields == 1;
  return is_bare ? ExpressionBinder::default_name(node) : "";
}

bool has_aggregate(const ExprPtr& expr) { return ir::contains(expr, ir::is_aggregate); }

/// Removes repeated rows, and restates the outputs and the order in terms of what is left.
ir::RelPtr make_distinct(const ir::RelPtr& rows, ir::NamedExprs& outputs,
                         std::vector<ir::SortKey>& order) {
  for (auto& output : outputs) output.expr = ir::settle(output.expr);
  auto result = ir::aggregate(rows, outputs, {});
  for (auto& key : order) {
    const auto found = std::ranges::find_if(
        outputs, [&](const auto& output) { return ir::same(*output.expr, *key.expr); });
    if (found == outputs.end()) {
      fail(code::sql_grouping, key.expr->span,
           "with DISTINCT, ORDER BY can use only the selected columns",
           "select it too, or use GROUP BY");
    }
    key.expr = ir::ref(result->columns[found - outputs.begin()]);
  }
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    outputs[at].expr = ir::ref(result->columns[at], outputs[at].expr->span);
  }
  return result;
}

}  // namespace

QueryBinder::OpenQuery QueryBinder::bind_select(const syntax::Select& select) {
  const bool is_distinct = select.n_distinct_clause > 0;
  if (is_distinct && select.distinct_clause[0]->node_case != PG_QUERY__NODE__NODE__NOT_SET) {
    refuse_construct(tree_.span_of(select.distinct_clause[0]->base), "DISTINCT ON");
  }
  auto [rows, scope] = bind_from({select.from_clause, select.n_from_clause});
  Diagnostics mistakes;
  auto outputs = bind_outputs(select, scope, mistakes);
  ExprPtr having;
  mistakes.attempt([&] {
    if (select.where_clause == nullptr) return;
    rows = filter_joined(
        rows, ir::condition(expressions(scope).bind_plain(*select.where_clause, "WHERE"), "WHERE"));
  });
  mistakes.attempt([&] {
    if (select.having_clause != nullptr)
      having = ir::condition(expressions(scope).bind(*select.having_clause), "HAVING");
  });
  mistakes.throw_if_errors();  // The remaining clauses can name outputs.

  const auto keys =
      map_to_vector(syntax::Nodes(select.group_clause, select.n_group_clause),
                    [&](const auto* node) { return bind_group_key(*node, outputs, scope); });
  auto order = bind_order(select, outputs, scope);
  if (!keys.empty() || having ||
      std::ranges::any_of(outputs, has_aggregate, &ir::NamedExpr::expr) ||
      std::ranges::any_of(order, has_aggregate, &ir::SortKey::expr)) {
    Grouping grouping(keys, scope);
    for (auto& output : outputs)
      mistakes.attempt([&] { output.expr = grouping.lift(output.expr); });
    for (auto& key : order) mistakes.attempt([&] { key.expr = grouping.lift(key.expr); });
    if (having) mistakes.attempt([&] { having = grouping.lift(having); });
    mistakes.throw_if_errors();
    rows = grouping.over(rows);
    if (having) rows = ir::filter(rows, having);
  }
  if (is_distinct) rows = make_distinct(rows, outputs, order);
  return {sort_and_limit(select, rows, std::move(order)), std::move(outputs)};
}

ir::NamedExprs QueryBinder::bind_outputs(const syntax::Select& select, const Scope& scope,
                                         Diagnostics& mistakes) {
  ir::NamedExprs outputs;
  for (const auto* node : syntax::Nodes(select.target_list, select.n_target_list)) {
    const auto& target = *node->res_target;
    const auto span = tree_.span(target.location);
    mistakes.attempt([&] {
      if (const auto table = star_of(*target.val)) {
        for (const auto& entry : scope.expand(*table, span))
          outputs.push_back({entry.name, ir::ref(entry.column, span)});
        return;
      }
      const auto expr = expressions(scope).bind(*target.val);
      std::string name =
          *target.name != '\0' ? target.name : ExpressionBinder::default_name(*target.val);
      // A column that is passed on keeps the spelling of its contract.
      for (const auto id : ir::columns_used(expr)) {
        const auto& spelling = scope.find(id)->name;
        if (*target.name == '\0' && same_name(spelling, name)) name = spelling;
      }
      outputs.push_back({name, expr});
    });
  }
  if ((outputs.empty() && mistakes.first_error() == nullptr) || outputs.size() > most_outputs) {
    fail(code::over_limit, tree_.span_of(select.base), "a SELECT has from 1 to 1,000 columns",
         "list the columns that you need");
  }
  return outputs;
}

/// The output that a position or a bare name stands for, or null.
ExprPtr QueryBinder::find_output(const syntax::Node& node, const ir::NamedExprs& outputs) {
  const auto span = tree_.span_of(node.base);
  if (node.node_case == PG_QUERY__NODE__NODE_A_CONST) {
    const auto& constant = *node.a_const;
    const int position =
        constant.val_case == PG_QUERY__A__CONST__VAL_IVAL ? constant.ival->ival : 0;
    if (position < 1 || position > std::ssize(outputs)) {
      fail(code::sql_unknown_name, span, "this is not the position of a selected column",
           fmt("write a number from 1 to {}, or a name without single quotes", outputs.size()));
    }
    return outputs[position - 1].expr;
  }
  const auto name = bare_name(node);
  ExprPtr found;
  for (const auto& output : outputs) {
    if (name.empty() || !same_name(output.name, name)) continue;
    if (found && !ir::same(*found, *output.expr)) {
      fail(code::sql_ambiguous_name, span, fmt("`{}` could mean two selected columns", name),
           "rename one");
    }
    found = output.expr;
  }
  return found;
}

ExprPtr QueryBinder::bind_group_key(const syntax::Node& node, const ir::NamedExprs& outputs,
                                    const Scope& scope) {
  // Here an input's column wins over an output of the same name. In ORDER BY it is the other way.
  const auto name = bare_name(node);
  auto key = !name.empty() && scope.has(name) ? nullptr : find_output(node, outputs);
  if (!key) key = expressions(scope).bind(node);
  refuse_aggregates(key, "GROUP BY");
  return ir::settle(key);
}

std::vector<ir::SortKey> QueryBinder::bind_order(const syntax::Select& select,
                                                 const ir::NamedExprs& outputs,
                                                 const Scope& scope) {
  return map_to_vector(
      syntax::Nodes(select.sort_clause, select.n_sort_clause), [&](const auto* node) {
        const auto& by = *node->sort_by;
        if (by.n_use_op > 0)
          refuse_construct(tree_.span_of(by.base), "ORDER BY … USING", "write ASC or DESC");
        auto expr = find_output(*by.node, outputs);
        if (!expr) expr = expressions(scope).bind(*by.node);
        const bool descending = by.sortby_dir == PG_QUERY__SORT_BY_DIR__SORTBY_DESC;
        const bool nulls_first =
            by.sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_DEFAULT
                ? descending
                : by.sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_FIRST;
        return ir::SortKey{ir::settle(expr), descending, nulls_first};
      });
}

ir::RelPtr QueryBinder::sort_and_limit(const syntax::Select& select, ir::RelPtr rows,
                                       std::vector<ir::SortKey> order) {
  if (!order.empty()) rows = ir::sort(rows, std::move(order));
  // Engines disagree on a negative count, so it must be known before the run.
  const auto bind_count = [&](const syntax::Node* node) -> ExprPtr {
    if (node == nullptr) return nullptr;
    const Scope nothing;
    auto count = expressions(nothing).bind(*node);
    const auto* parameter = std::get_if<ir::Parameter>(&count->node);
    const Value unset = std::int64_t{0};
    const auto* value = parameter == nullptr ? ir::as_literal(*count)
                        : parameter->value   ? &*parameter->value
                                             : &unset;
    if (value != nullptr && is_null(*value)) return nullptr;
    if (value == nullptr || count->type.kind != Kind::integer ||
        std::get<std::int64_t>(*value) < 0) {
      fail(code::type_mismatch, count->span,
           "LIMIT and OFFSET take an integer that is not negative",
           "write a number or a parameter");
    }
    return count;
  };
  if (select.limit_option == PG_QUERY__LIMIT_OPTION__LIMIT_OPTION_WITH_TIES) {
    refuse_construct(tree_.span_of(select.limit_count->base), "WITH TIES");
  }
  auto count = bind_count(select.limit_count);
  auto offset = bind_count(select.limit_offset);
  return count || offset ? ir::limit(rows, std::move(count), std::move(offset)) : rows;
}

}  // namespace pactline
