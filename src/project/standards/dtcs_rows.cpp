#include <algorithm>

#include "pactline/core/decimal.hpp"
#include "pactline/core/format.hpp"
#include "project/standards/dtcs_actions.hpp"

namespace pactline::core {

void DtcsActions::Step::takes(const Names& keys) const {
  yaml::Section(parameters, fmt("action `{}`", id), span, {keys}).finish();
}

const yaml::Node& DtcsActions::Step::need(std::string_view key) const {
  if (const auto* value = parameters.get(key)) return *value;
  fail(code::missing_key, span, fmt("action `{}` needs `{}`", id, key),
       "add it under `parameters`");
}

std::string DtcsActions::Step::choice(std::string_view key, const Names& choices) const {
  const auto* value = parameters.get(key);
  return choices[value != nullptr ? yaml::as_choice(*value, choices) : 0];
}

void DtcsActions::add_input(const std::string& name, const Names& fields, const Span& span) {
  if (has_name(tables_, name))
    fail(code::repeated_name, span, fmt("`{}` is repeated", name), "keep one");
  inputs_.push_back({name, tables_.emplace_back(name), fields});
}

std::size_t DtcsActions::find_rows(const Reference& wanted) const {
  if (const auto* rows = find_named(inputs_, wanted.name)) return rows - inputs_.data();
  fail(code::unknown_name, wanted.span, fmt("there is no input `{}`", wanted.name),
       suggest(wanted.name, names_of(inputs_), "inputs"));
}

DtcsActions::Rows DtcsActions::absorb(const Step& step, std::string_view key) {
  auto& other = inputs_[find_rows(yaml::as_reference(step.need(key)))];
  other.is_absorbed = true;
  return other;
}

DtcsActions::Output DtcsActions::field(const Rows& rows, const std::string& name, const Span& span,
                                       const std::string& alias) {
  const bool is_qualified = !has_name(rows.fields, name) && name.starts_with(rows.name + ".");
  const auto own = is_qualified ? name.substr(rows.name.size() + 1) : name;
  if (!has_name(rows.fields, own)) {
    fail(code::sql_unknown_name, span, fmt("`{}` has no field `{}` at this point", rows.name, own),
         suggest(own, rows.fields, "fields"));
  }
  return {own, sql_at((alias.empty() ? "" : alias + ".") + sql_name(own), span)};
}

DtcsActions::Outputs DtcsActions::all_fields(const Rows& rows, const Span& span,
                                             const std::string& alias) {
  return map_to_vector(rows.fields,
                       [&](const std::string& name) { return field(rows, name, span, alias); });
}

SourceText DtcsActions::expression(const yaml::Node& text, const Rows& rows) {
  return dtcs_expression_sql(yaml::as_sql(text), [&](const std::string& name, const Span& span) {
    return field(rows, name, span).value;
  });
}

DtcsActions::Output DtcsActions::output(const yaml::Node& item, const Rows& rows) {
  const auto* name = item.shape == yaml::Node::Shape::scalar ? &item : item.get("field");
  const auto* computed = name == nullptr ? &yaml::required_at(item, "expr", "this item") : nullptr;
  auto result = computed != nullptr ? Output{yaml::as_text(*computed), expression(*computed, rows)}
                                    : field(rows, yaml::as_text(*name), name->span);
  if (const auto* alias = item.get("as")) result.name = yaml::as_name(*alias);
  return result;
}

// A quoted literal takes the type of whatever it meets, but 1.5 must stay a decimal beside an
// integer.
SourceText DtcsActions::literal(const yaml::Node& value) {
  const bool is_quoted = std::string_view("\"'").contains(value.span.file->text[value.span.begin]);
  const auto& text = yaml::as_text(value);
  return sql_at(!is_quoted && parse_decimal(text) ? "(" + text + ")" : sql_string(text),
                value.span);
}

SourceText DtcsActions::select_list(const Outputs& outputs, const Span& span) {
  const auto items = map_to_vector(outputs, [&](const Output& item) {
    const auto name = sql_name(item.name);
    return item.value.text == name
               ? item.value
               : compose_sql("$1 as $2", {item.value, sql_at(name, span)}, span);
  });
  return join_sql(items, ", ", span);
}

std::string DtcsActions::order_by(const Rows& rows, bool reversed) {
  const auto keys = map_to_vector(rows.order, [&](const OrderKey& key) {
    return fmt("{} {} nulls {}", key.column, key.is_descending != reversed ? "desc" : "asc",
               key.has_nulls_first != reversed ? "first" : "last");
  });
  return keys.empty() ? "" : " order by " + core::join(keys, ", ");
}

void DtcsActions::select(const Step& step, const Outputs& outputs, const SourceText& clauses,
                         const std::string& alias) {
  auto columns = outputs;
  for (const auto& key : step.rows.order)
    columns.push_back(
        {key.column, sql_at((alias.empty() ? "" : alias + ".") + sql_name(key.column), step.span)});
  const auto table =
      sql_at(sql_name(step.rows.table) + (alias.empty() ? "" : " as " + alias), step.span);
  define(step,
         compose_sql("select $1\n  from $2$3", {select_list(columns, step.span), table, clauses},
                     step.span),
         names_of(outputs));
}

void DtcsActions::define(const Step& step, const SourceText& query, Names fields) {
  for (auto name = fields.begin(); name != fields.end(); ++name) {
    if (has_name(std::span(fields.begin(), name), *name))
      fail(code::repeated_name, step.span,
           fmt("action `{}` leaves two fields named `{}`", step.id, *name), "rename one");
  }
  constexpr std::size_t longest_id = 48;  // The parser cuts names at 63 bytes.
  const auto name = unused_name(step.id.size() > longest_id ? "action" : step.id, tables_);
  ctes_.push_back(
      compose_sql("$1 as (\n  $2\n)", {sql_at(sql_name(name), step.span), query}, step.span));
  step.rows = {step.rows.name, tables_.emplace_back(name), std::move(fields), step.rows.order};
}

// The reference runtime pairs the rows of several inputs by their position, which tables lack.
SourceText DtcsActions::query(const std::vector<Reference>& fields,
                              const std::vector<Reference>& inputs, const Span& span) const {
  auto sources =
      map_to_vector(inputs, [&](const Reference& input) { return &inputs_[find_rows(input)]; });
  if (!std::ranges::all_of(sources, &Rows::is_absorbed))
    std::erase_if(sources, [](const Rows* rows) { return rows->is_absorbed; });
  if (sources.size() != 1) {
    fail(code::not_available, span,
         fmt("this output comes from {}, which no action combines",
             counted(std::ssize(sources), "input")),
         "name one input in its mapping, or join them in an action");
  }
  const auto& rows = *sources.front();
  const auto outputs = map_to_vector(
      fields, [&](const Reference& wanted) { return field(rows, wanted.name, wanted.span); });
  return compose_sql("with $1\nselect $2\nfrom $3\n",
                     {join_sql(ctes_, ", ", span), select_list(outputs, span),
                      sql_at(sql_name(rows.table) + order_by(rows), span)},
                     span);
}

}  // namespace pactline::core
