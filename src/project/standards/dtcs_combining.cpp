#include <algorithm>

#include "pactline/core/format.hpp"
#include "project/standards/dtcs_actions.hpp"

namespace pactline::core {

void DtcsActions::join(const Step& step) {
  const auto type =
      step.choice("type", {"inner", "left", "right", "full", "cross", "semi", "anti"});
  Names keys{"right", "type", "collisionPolicy",
             step.parameters.get("on") != nullptr ? "on" : "predicate"};
  if (type != "cross") keys.insert(keys.end(), {"leftKey", "rightKey", "nullSafe"});
  step.takes(keys);
  const auto right = absorb(step, "right");
  const auto merged = joined_fields(step, right);
  const SqlPieces other{sql_at(sql_name(right.table), step.span),
                        join_condition(step, right, merged, type == "cross")};
  if (type != "semi" && type != "anti")
    return select(step, merged,
                  compose_sql(fmt("\n  {} join $1 as r on $2", type == "cross" ? "inner" : type),
                              other, step.span),
                  "l");
  select(step, all_fields(step.rows, step.span, "l"),
         compose_sql(
             fmt("\n  where {}exists (select from $1 as r where $2)", type == "anti" ? "not " : ""),
             other, step.span),
         "l");
}

DtcsActions::Outputs DtcsActions::joined_fields(const Step& step, const Rows& right) {
  const auto policy =
      step.choice("collisionPolicy", {"preferLeft", "preferRight", "suffix", "error"});
  auto merged = all_fields(step.rows, step.span, "l");
  for (const auto& added : all_fields(right, step.span, "r")) {
    auto* rival = has_name(step.rows.fields, added.name) ? find_named(merged, added.name) : nullptr;
    if (rival == nullptr) {
      merged.push_back(added);
    } else if (policy == "preferRight") {
      rival->value = added.value;
    } else if (policy == "suffix") {
      rival->name += "_left";
      merged.push_back({added.name + "_right", added.value});
    } else if (policy == "error") {
      fail(code::sql_ambiguous_name, step.span,
           fmt("both sides of action `{}` have a field `{}`", step.id, added.name),
           "rename one, or choose another `collisionPolicy`");
    }
  }
  return merged;
}

SourceText DtcsActions::join_condition(const Step& step, const Rows& right, const Outputs& merged,
                                       bool is_cross) {
  SqlPieces terms;
  const auto* predicate =
      step.parameters.get(step.parameters.get("on") != nullptr ? "on" : "predicate");
  const bool has_key =
      step.parameters.get("leftKey") != nullptr || step.parameters.get("rightKey") != nullptr;
  if (!is_cross && (predicate == nullptr || has_key)) {
    const auto left_key = yaml::as_reference(step.need("leftKey"));
    const auto right_key = step.parameters.get("rightKey") != nullptr
                               ? yaml::as_reference(step.need("rightKey"))
                               : left_key;
    terms.push_back(compose_sql(
        yaml::flag_at(step.parameters, "nullSafe") ? "$1 is not distinct from $2" : "$1 = $2",
        {field(step.rows, left_key.name, left_key.span, "l").value,
         field(right, right_key.name, right_key.span, "r").value},
        step.span));
  }
  const auto resolve = [&](const std::string& name, const Span& span) {
    if (const auto* found = find_named(merged, name)) return sql_at(found->value.text, span);
    const bool is_right = name.starts_with(right.name + ".");
    return field(is_right ? right : step.rows, name, span, is_right ? "r" : "l").value;
  };
  if (predicate != nullptr) terms.push_back(dtcs_expression_sql(yaml::as_sql(*predicate), resolve));
  return terms.empty() ? sql_at("true", step.span) : join_sql(terms, " and ", step.span);
}

void DtcsActions::unite(const Step& step) {
  step.takes({"other", "mode", "missingColumnPolicy", "duplicatePolicy"});
  const auto other = absorb(step, "other");
  const bool by_name = step.choice("mode", {"positional", "byName"}) == "byName";
  const bool has_same_names =
      std::ranges::is_permutation(step.rows.fields, other.fields, same_name);
  if (step.choice("missingColumnPolicy", {"nullFill", "error"}) == "error" && by_name &&
      !has_same_names) {
    fail(code::contract_mismatch, step.span,
         fmt("the two sides of action `{}` have different fields", step.id),
         "give both sides the same fields, or set `missingColumnPolicy: nullFill`");
  }
  // The standard pairs them by position, and its own runtime by name.
  if (!by_name && has_same_names &&
      !std::ranges::equal(step.rows.fields, other.fields, same_name)) {
    fail(code::contract_mismatch, step.span,
         fmt("the two sides of action `{}` have the same fields in another order", step.id),
         "set `mode: byName`");
  }
  combine(step, other,
          step.choice("duplicatePolicy", {"keep", "distinct"}) == "keep" ? "union all" : "union",
          by_name);
}

void DtcsActions::compare_sets(const Step& step, const std::string& operation) {
  step.takes({"other", "mode"});
  const auto other = absorb(step, "other");
  combine(step, other,
          operation + (step.choice("mode", {"distinct", "all"}) == "all" ? " all" : ""),
          std::ranges::is_permutation(step.rows.fields, other.fields, same_name));
}

void DtcsActions::combine(const Step& step, const Rows& other, const std::string& operation,
                          bool by_name) {
  auto names = step.rows.fields;
  for (const auto& name : by_name ? other.fields : Names{}) {
    if (!has_name(names, name)) names.push_back(name);
  }
  const auto side = [&](const Rows& rows) {
    const auto outputs = map_to_vector(by_name ? names : rows.fields, [&](const std::string& name) {
      return has_name(rows.fields, name) ? field(rows, name, step.span)
                                         : Output{name, sql_at("null", step.span)};
    });
    return compose_sql("select $1 from $2",
                       {select_list(outputs, step.span), sql_at(sql_name(rows.table), step.span)},
                       step.span);
  };
  step.rows.order.clear();
  define(step,
         compose_sql("$1\n  " + operation + "\n  $2", {side(step.rows), side(other)}, step.span),
         names);
}

}  // namespace pactline::core
