#include <algorithm>

#include "bind/query_binder.hpp"
#include "bind/row_order.hpp"
#include "bind/select_stages.hpp"
#include "ir/build.hpp"
#include "ir/catalog.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

using ir::ExprPtr;
using GroupingSets = std::vector<ir::Exprs>;

constexpr std::size_t most_outputs = 1000;
constexpr std::size_t most_grouping_sets = 256;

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

/// Each set of `a` with each set of `b`.
GroupingSets combine(const GroupingSets& a, const GroupingSets& b, const Span& span) {
  if (a.size() * b.size() > most_grouping_sets)
    fail(code::over_limit, span, "there are more than 256 grouping sets",
         "use fewer grouping sets");
  GroupingSets sets;
  for (const auto& first : a) {
    for (const auto& second : b) sets.emplace_back(first).append_range(second);
  }
  return sets;
}

}  // namespace

QueryBinder::OpenQuery QueryBinder::bind_select(const syntax::Select& select) const {
  auto [rows, scope] = bind_from({select.from_clause, select.n_from_clause});
  Diagnostics mistakes;
  SelectStages stages{rows, bind_outputs(select, scope, mistakes)};
  mistakes.attempt([&] {
    if (select.where_clause == nullptr) return;
    stages.rows = filter_joined(
        rows, ir::condition(expressions(scope).bind_plain(*select.where_clause, "WHERE"), "WHERE"));
  });
  mistakes.attempt([&] {
    if (select.having_clause == nullptr) return;
    stages.having = ir::condition(expressions(scope).bind(*select.having_clause), "HAVING");
    refuse_windows(stages.having, "HAVING");
  });
  mistakes.throw_if_errors();  // The remaining clauses can name outputs.

  GroupingSets sets(1);
  for (const auto* node : syntax::Nodes(select.group_clause, select.n_group_clause)) {
    sets =
        combine(sets, bind_grouping_sets(*node, stages.outputs, scope), tree_.span_of(node->base));
  }
  if (select.group_distinct != 0)
    refuse_construct(tree_.span_of(select.group_clause[0]->base), "GROUP BY DISTINCT");
  stages.order = bind_order(select, stages.outputs, scope);
  for (const auto* node : syntax::Nodes(select.distinct_clause, select.n_distinct_clause)) {
    if (node->node_case != PG_QUERY__NODE__NODE__NOT_SET)
      stages.distinct_on.push_back(ir::settle(bind_output_or_expr(*node, stages.outputs, scope)));
  }
  if (select.n_group_clause > 0 || stages.aggregates()) stages.group(sets, scope);
  stages.compute_windows();
  stages.expand_rows();
  if (!stages.distinct_on.empty() && stages.order.size() <= stages.distinct_on.size() &&
      is_sorted(*stages.rows)) {
    fail(code::sql_unsupported, stages.distinct_on.front()->span,
         "DISTINCT ON does not see the order of a subquery", "put ORDER BY in this query");
  }
  if (select.n_distinct_clause > 0)
    stages.distinct_on.empty() ? stages.remove_repeats() : stages.keep_first_of_each();
  return {sort_and_limit(select, stages.rows, stages.order), stages.outputs};
}

ir::NamedExprs QueryBinder::bind_outputs(const syntax::Select& select, const Scope& scope,
                                         Diagnostics& mistakes) const {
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
      for (const auto id : *target.name == '\0' ? ir::columns_used(expr) : ir::ColumnSet{}) {
        if (const auto* entry = scope.find(id); entry != nullptr && same_name(entry->name, name))
          name = entry->name;
      }
      outputs.push_back({name, expr});
    });
  }
  if (outputs.size() > most_outputs) {
    fail(code::over_limit, tree_.span_of(select.base), "a SELECT has more than 1,000 columns",
         "list the columns that you need");
  }
  if (outputs.empty())
    outputs.push_back(
        {"", ir::integer(1, tree_.span_of(select.base))});  // As in `EXISTS (SELECT FROM …)`.
  return outputs;
}

// A position or a bare name can stand for an output.
ExprPtr QueryBinder::bind_output_or_expr(const syntax::Node& node, const ir::NamedExprs& outputs,
                                         const Scope& scope) const {
  const auto span = tree_.span_of(node.base);
  if (node.node_case == PG_QUERY__NODE__NODE_A_CONST) {
    const auto position = syntax::as_small_integer(node).value_or(0);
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
  return found ? found : expressions(scope).bind(node);
}

GroupingSets QueryBinder::bind_grouping_sets(const syntax::Node& node,
                                             const ir::NamedExprs& outputs,
                                             const Scope& scope) const {
  const auto span = tree_.span_of(node.base);
  const bool is_row = node.node_case == PG_QUERY__NODE__NODE_ROW_EXPR;
  if (!is_row && node.node_case != PG_QUERY__NODE__NODE_GROUPING_SET) {
    // Here an input's column wins over an output of the same name. In ORDER BY it is the other way.
    const auto key = scope.knows("", bare_name(node)) && !bare_name(node).empty()
                         ? expressions(scope).bind(node)
                         : bind_output_or_expr(node, outputs, scope);
    refuse_aggregates(key, "GROUP BY");
    return {{ir::settle(key)}};
  }
  const auto kind =
      is_row ? PG_QUERY__GROUPING_SET_KIND__GROUPING_SET_SIMPLE : node.grouping_set->kind;
  GroupingSets sets(kind == PG_QUERY__GROUPING_SET_KIND__GROUPING_SET_SETS ? 0 : 1);
  for (const auto* member :
       is_row ? syntax::Nodes(node.row_expr->args, node.row_expr->n_args)
              : syntax::Nodes(node.grouping_set->content, node.grouping_set->n_content)) {
    auto inner = bind_grouping_sets(*member, outputs, scope);
    switch (kind) {
      case PG_QUERY__GROUPING_SET_KIND__GROUPING_SET_SETS: sets.append_range(inner); break;
      case PG_QUERY__GROUPING_SET_KIND__GROUPING_SET_ROLLUP:
        sets.append_range(combine({sets.back()}, inner, span));
        break;
      case PG_QUERY__GROUPING_SET_KIND__GROUPING_SET_CUBE: inner.emplace_back(); [[fallthrough]];
      default: sets = combine(sets, inner, span);
    }
  }
  return sets;
}

std::vector<ir::SortKey> QueryBinder::bind_order(const syntax::Select& select,
                                                 const ir::NamedExprs& outputs,
                                                 const Scope& scope) const {
  return map_to_vector(
      syntax::Nodes(select.sort_clause, select.n_sort_clause), [&](const auto* node) {
        return expressions(scope).directed(
            bind_output_or_expr(*node->sort_by->node, outputs, scope), *node->sort_by);
      });
}

ir::RelPtr QueryBinder::sort_and_limit(const syntax::Select& select, ir::RelPtr rows,
                                       std::vector<ir::SortKey> order) const {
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
  auto count = bind_count(select.limit_count);
  auto offset = bind_count(select.limit_offset);
  if ((count || offset) && order.empty() && is_sorted(*rows) && !keeps_order(*rows)) {
    fail(code::sql_unsupported, (count ? count : offset)->span,
         "LIMIT and OFFSET do not see the order of a subquery", "put ORDER BY in this query");
  }
  if (select.limit_option == PG_QUERY__LIMIT_OPTION__LIMIT_OPTION_WITH_TIES && count) {
    if (offset) refuse_construct(offset->span, "OFFSET beside WITH TIES");
    rows = ir::windowed(
        rows,
        {{"rank", ir::call({.function = ir::Fn::rank, .window = ir::Window{.order = order}}, {})}});
    rows = ir::filter(rows, ir::call(ir::Fn::less_or_equal, {ir::ref(rows->columns.back()),
                                                             std::exchange(count, nullptr)}));
  }
  if (!order.empty()) rows = ir::sort(rows, std::move(order));
  return count || offset ? ir::limit(rows, std::move(count), std::move(offset)) : rows;
}

}  // namespace pactline::core
