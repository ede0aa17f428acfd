#include "artifacts/dtcs_action_writer.hpp"

#include <algorithm>

#include "artifacts/dtcs_expression_writer.hpp"
#include "base/overloaded.hpp"
#include "ir/facts.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

using ir::Fn;

/// An input of the transformation, as the actions so far have left it.
struct ShapedInput {
  Names inputs;  // Its own name, and then those that it has taken in.
  Names fields;
  FieldNames columns;
};

const ir::ColumnId* plain_column(const ir::ExprPtr& expr) {
  return ir::as_column(*without_widening(expr));
}

std::string free_name(const std::string& wanted, const Names& taken) {
  return unused_name(is_dtcs_identifier(wanted) ? wanted : "value", taken);
}

/// Only the actions that the standard's own validator accepts are written.
class ActionWriter {
 public:
  explicit ActionWriter(const std::vector<NamedDataset>& ports) : ports_(ports) {}

  void add_output(const ir::RelPtr& query) {
    auto rows = lower(*query);
    const auto names = names_of(query->columns);
    project(rows, refs(query->columns), names, query->columns);
    written_.inputs.push_back(rows.inputs);
  }

  WrittenActions finish() && { return std::move(written_); }

 private:
  static ir::Exprs refs(const ir::Columns& columns) {
    return map_to_vector(ir::refs(columns), &ir::NamedExpr::expr);
  }

  void act(const char* action, const ShapedInput& rows, Document parameters) {
    auto& actions = written_.actions;
    actions.push_back({{"id", fmt("{}_{}", action, actions.size() + 1)},
                       {"action", fmt("dtcs:{}", action)},
                       {"target", rows.inputs.front()},
                       {"parameters", std::move(parameters)}});
  }

  ShapedInput lower(const ir::Rel& rel) {
    const auto no = [](const auto&) -> ShapedInput { throw DoesNotFit{}; };
    return match(
        rel.node, [&](const ir::Input& input) { return open(input, rel); },
        [&](const ir::Named& named) {
          return with_columns(lower(*named.query), refs(named.query->columns), rel.columns);
        },
        [&](const ir::Project& op) {
          return with_columns(lower(*op.input), op.exprs, rel.columns);
        },
        [&](const ir::Filter& op) { return filter(op); },
        [&](const ir::Join& op) { return join(op); },
        [&](const ir::Aggregate& op) { return aggregate(op, rel); },
        [&](const ir::Sort& op) { return sort(op); },
        [&](const ir::UnionAll& op) { return unite(op, rel); }, no);
  }

  // An action rewrites its input, so none can be read twice.
  ShapedInput open(const ir::Input& input, const ir::Rel& rel) {
    const auto& name = std::ranges::find(ports_, input.dataset, &NamedDataset::dataset)->name;
    if (!opened_.insert(input.dataset).second || name.contains('.')) throw DoesNotFit{};
    ShapedInput rows{{name}, names_of(rel.columns)};
    for (const auto& column : rel.columns) rows.columns[column.id] = column.name;
    return rows;
  }

  static Names names_for(const ir::Columns& columns, Names taken = {}) {
    return map_to_vector(columns, [&](const ir::Column& column) {
      return taken.emplace_back(free_name(column.name, taken));
    });
  }

  /// Only picking or renaming columns takes no action.
  ShapedInput with_columns(ShapedInput rows, const ir::Exprs& exprs, const ir::Columns& columns) {
    if (!std::ranges::all_of(exprs, plain_column)) {
      project(rows, exprs, names_for(columns), columns);
      return rows;
    }
    FieldNames picked;
    for (std::size_t at = 0; at < exprs.size(); ++at)
      picked[columns[at].id] = field_of(exprs[at], rows);
    rows.columns = std::move(picked);
    return rows;
  }

  static const std::string& field_of(const ir::ExprPtr& column, const ShapedInput& rows) {
    const auto found = rows.columns.find(*plain_column(column));
    if (found == rows.columns.end()) throw DoesNotFit{};
    return found->second;
  }

  /// `{field: x}` or `{expr: …}`
  static Document operand(const ir::ExprPtr& expr, const ShapedInput& rows) {
    if (plain_column(expr) != nullptr) return {{"field", field_of(expr, rows)}};
    return {{"expr", to_dtcs_expression(expr, rows.columns)}};
  }

  static Document named(const ir::ExprPtr& expr, const std::string& name, const ShapedInput& rows) {
    if (plain_column(expr) != nullptr && field_of(expr, rows) == name) return name;
    return {{"as", name}, {"expr", to_dtcs_expression(expr, rows.columns)}};
  }

  static void set_fields(ShapedInput& rows, const Names& names, const ir::Columns& columns) {
    rows.fields = names;
    rows.columns.clear();
    for (std::size_t at = 0; at < names.size(); ++at) rows.columns[columns[at].id] = names[at];
  }

  void project(ShapedInput& rows, const ir::Exprs& exprs, const Names& names,
               const ir::Columns& columns) {
    auto fields = Document::array();
    for (std::size_t at = 0; at < exprs.size(); ++at)
      fields.push_back(named(exprs[at], names[at], rows));
    if (fields.empty()) throw DoesNotFit{};
    // A contract with no action at all says nothing.
    if (fields != Document(rows.fields) || written_.actions.empty())
      act("project", rows, {{"fields", fields}});
    set_fields(rows, names, columns);
  }

  ShapedInput filter(const ir::Filter& op) {
    auto rows = lower(*op.input);
    act("filter", rows, {{"predicate", to_dtcs_expression(op.condition, rows.columns)}});
    return rows;
  }

  ShapedInput join(const ir::Join& op) {
    auto rows = lower(*op.left);
    auto right = lower(*op.right);
    if (std::ranges::any_of(right.fields,
                            [&](const auto& name) { return has_name(rows.fields, name); })) {
      auto columns = op.right->columns;
      for (auto& column : columns) {
        if (has_name(rows.fields, column.name))
          column.name = right.inputs.front() + "_" + column.name;
      }
      project(right, refs(columns), names_for(columns, rows.fields), columns);
    }
    constexpr std::array kinds{"inner", "left", "full"};
    Document parameters{{"right", right.inputs.front()},
                        {"type", kinds.at(static_cast<std::size_t>(op.kind))}};
    rows.inputs.append_range(right.inputs);
    rows.fields.append_range(right.fields);
    rows.columns.merge(right.columns);
    add_condition(parameters, op, rows);
    act("join", rows, parameters);
    return rows;
  }

  static void add_condition(Document& parameters, const ir::Join& op, const ShapedInput& rows) {
    Names others;
    for (const auto& term : ir::conjuncts(op.condition)) {
      const auto keys = parameters.contains("leftKey") || ir::as_call(*term, Fn::equal) == nullptr
                            ? std::nullopt
                            : ir::as_equality(term, *op.left, *op.right);
      if (keys && plain_column(keys->left) != nullptr && plain_column(keys->right) != nullptr) {
        parameters.update(
            {{"leftKey", field_of(keys->left, rows)}, {"rightKey", field_of(keys->right, rows)}});
      } else {
        others.push_back("(" + to_dtcs_expression(term, rows.columns) + ")");
      }
    }
    if (!others.empty() || !parameters.contains("leftKey"))
      parameters["predicate"] = others.empty() ? "true" : core::join(others, " && ");
  }

  static Document aggregate_call(const ir::Expr& expr, const std::string& name,
                                 const ShapedInput& rows) {
    static const std::map<Fn, std::string> ops{
        {Fn::count, "count"}, {Fn::sum, "sum"}, {Fn::min, "min"}, {Fn::max, "max"}};
    const auto* call = std::get_if<ir::Call>(&expr.node);
    if (call == nullptr || !ops.contains(call->function) || call->filter) throw DoesNotFit{};
    if (call->args.empty()) return {{"as", name}, {"op", "count_all"}};
    Document written{{"as", name}, {"op", ops.at(call->function)}};
    written.update(operand(call->args.front(), rows));
    if (call->distinct) written["distinct"] = true;
    return written;
  }

  ShapedInput aggregate(const ir::Aggregate& op, const ir::Rel& rel) {
    auto rows = lower(*op.input);
    if (rel.columns.empty()) throw DoesNotFit{};
    const auto names = names_for(rel.columns);
    Document parameters{{"groupBy", Document::array()}, {"aggregates", Document::array()}};
    auto name = names.begin();
    for (const auto& key : op.keys) parameters["groupBy"].push_back(named(key, *name++, rows));
    for (const auto& call : op.aggregates)
      parameters["aggregates"].push_back(aggregate_call(*call, *name++, rows));
    act("aggregate", rows, parameters);
    set_fields(rows, names, rel.columns);
    return rows;
  }

  ShapedInput sort(const ir::Sort& op) {
    auto rows = lower(*op.input);
    const auto keys = map_to_vector(op.keys, [&](const ir::SortKey& key) {
      auto written = operand(key.expr, rows);
      if (key.descending) written["descending"] = true;
      if (key.expr->nullable) written["nulls"] = key.nulls_first ? "first" : "last";
      return written;
    });
    act("sort", rows, {{"keys", keys}});
    return rows;
  }

  ShapedInput unite(const ir::UnionAll& op, const ir::Rel& rel) {
    const auto names = names_for(rel.columns);
    std::optional<ShapedInput> all;
    for (const auto& input : op.inputs) {
      auto rows = lower(*input);
      project(rows, refs(input->columns), names, rel.columns);
      if (!all) {
        all = std::move(rows);
        continue;
      }
      act("union", *all, {{"other", rows.inputs.front()}, {"mode", "byName"}});
      all->inputs.append_range(rows.inputs);
    }
    return *all;
  }

  const std::vector<NamedDataset>& ports_;
  std::set<std::size_t> opened_;
  WrittenActions written_;
};

}  // namespace

std::optional<WrittenActions> write_dtcs_actions(const std::vector<ir::RelPtr>& queries,
                                                 const std::vector<NamedDataset>& ports) {
  if (std::ranges::contains(queries, nullptr)) return std::nullopt;
  try {
    ActionWriter writer(ports);
    for (const auto& query : queries) writer.add_output(query);
    return std::move(writer).finish();
  } catch (const DoesNotFit&) {
    return std::nullopt;
  }
}

}  // namespace pactline::core
