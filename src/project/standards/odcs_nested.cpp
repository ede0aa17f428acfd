#include "project/standards/odcs_nested.hpp"

#include <algorithm>
#include <ranges>

#include "pactline/core/format.hpp"
#include "project/reading.hpp"
#include "project/standards/odcs_types.hpp"
#include "project/standards/written_sql.hpp"

namespace pactline::core {
namespace {

using yaml::as_text;

/// `false`, or an empty list.
bool says_nothing(const yaml::Node& value) {
  return value.shape == yaml::Node::Shape::scalar ? same_name(value.text, "false")
                                                  : value.items.empty() && value.entries.empty();
}

/// For a property inside another, of which only types and `required` are checked.
void refuse_nested_rules(const yaml::Node& property, const std::string& path,
                         ImportedRules& rules) {
  check_property_keys(property, rules.warnings());
  refuse_unknown_options(property, path, rules);
  Names keys{"unique", "primaryKey", "quality", "relationships"};
  keys.append_range(odcs_option_keys());
  for (const auto& key : keys) {
    const auto* rule = odcs_option(property, key);
    const bool is_of_type =
        has_name(Names{"timezone", "precision", "scale"}, key) ||
        (key == "required" && rule != nullptr && rule->shape == yaml::Node::Shape::scalar) ||
        (key == "format" && rule != nullptr && has_name(Names{"i64", "f64", "f32"}, rule->text)) ||
        (key == "format" && odcs_type(property).kind == Kind::uuid);
    if (rule != nullptr && !is_of_type && !says_nothing(*rule))
      rules.refuse(path + "." + key, *rule, "it is nested inside the column");
  }
}

std::string json_type_of(const yaml::Node& property) {
  const auto logical = fold(yaml::text_at(property, "logicalType"));
  if (logical.empty() && property.get("properties") != nullptr) return "object";
  if (logical.empty() && property.get("items") != nullptr) return "array";
  if (logical == "integer") return "number";
  if (has_name(Names{"date", "time", "timestamp"}, logical)) return "string";
  return has_name(Names{"string", "number", "boolean", "object", "array"}, logical) ? logical : "";
}

/// A value somewhere inside a JSON column.
struct JsonPlace {
  std::string path;   // `address.lines`
  std::string value;  // As SQL.
  Names lists;        // The arrays that it is in, from the outside, as items of a FROM.

  /// The condition holds for every such value of a row.
  [[nodiscard]] std::string everywhere(std::string condition) const {
    for (const auto& list : std::views::reverse(lists))
      condition = fmt("not exists (select from {} where not ({}))", list, condition);
    return condition;
  }
};

void read_nested(const yaml::Node& property, const JsonPlace& place, ImportedRules& rules);

void check_type(const yaml::Node& property, const JsonPlace& place, const std::string& name,
                ImportedRules& rules) {
  auto type = json_type_of(property);
  if (type.empty()) return;
  auto condition = fmt("jsonb_typeof({}) in ('{}', 'null')", place.value, type);
  if (same_name(yaml::text_at(property, "logicalType"), "integer")) {
    type = "integer";
    condition += fmt(R"( and ({} #>> '{{}}') !~ '\.\d*[1-9]')", place.value);
  }
  rules.check(name, place.everywhere(condition),
              fmt("must have a JSON {} as `{}`", type, place.path), property.span);
}

void read_inner(const yaml::Node& property, const JsonPlace& place, ImportedRules& rules) {
  check_type(property, place, place.path + ".type", rules);
  refuse_nested_rules(property, place.path, rules);
  read_nested(property, place, rules);
}

void read_nested(const yaml::Node& property, const JsonPlace& place, ImportedRules& rules) {
  for (const auto* member : yaml::list_at(property, "properties")) {
    const auto& name = as_text(yaml::required_at(*member, "name", "this property"));
    const JsonPlace inner{place.path + "." + name, fmt("({} -> {})", place.value, sql_string(name)),
                          place.lists};
    if (yaml::flag_at(*member, "required")) {
      const auto is_given =
          fmt("jsonb_typeof({}) <> 'object' or coalesce(jsonb_typeof({}), 'null') <> 'null' or {} "
              "is null",
              place.value, inner.value, place.value);
      rules.check(inner.path + ".required", place.everywhere(is_given),
                  fmt("must have `{}`", inner.path), member->span);
    }
    read_inner(*member, inner, rules);
  }
  const auto* items = property.get("items");
  if (items == nullptr) return;
  JsonPlace inner{place.path + ".items", fmt("_pactline_item_{}", place.lists.size() + 1),
                  place.lists};
  inner.lists.push_back(
      fmt("jsonb_array_elements(case when jsonb_typeof({0}) = 'array' then {0} end) as items({1})",
          place.value, inner.value));
  read_inner(*items, inner, rules);
}

void read_array_items(const yaml::Node& items, const ColumnSpec& column, ImportedRules& rules) {
  refuse_nested_rules(items, column.name + ".items", rules);
  if (!yaml::flag_at(items, "required")) return;
  rules.check(column.name + ".items.required",
              fmt("not exists (select from unnest({}) as items(_pactline_item) where "
                  "_pactline_item is null)",
                  sql_name(column.name)),
              "must not have a null item", items.span);
}

/// An `object` that is stored as JSON, and says no more, is how ODCS writes any JSON.
bool has_shape(const yaml::Node& property) {
  const auto type = json_type_of(property);
  return type == "array" ||
         (type == "object" && (property.get("properties") != nullptr ||
                               !fold(yaml::text_at(property, "physicalType")).starts_with("json")));
}

}  // namespace

void read_odcs_nested(const yaml::Node& property, const ColumnSpec& column, ImportedRules& rules) {
  const Kind kind = column.domain.type.kind;
  if (kind == Kind::json) {
    const JsonPlace place{column.name, sql_name(column.name)};
    if (has_shape(property)) check_type(property, place, column.name + ".shape", rules);
    return read_nested(property, place, rules);
  }
  for (const std::string key : {"items", "properties"}) {
    const auto* inner = property.get(key);
    if (inner == nullptr || says_nothing(*inner)) continue;
    kind == Kind::array&& key == "items"
        ? read_array_items(*inner, column, rules)
        : void(rules.refuse(column.name + "." + key, *inner,
                            "it does not apply to " + describe(column.domain.type)));
  }
}

void refuse_unknown_options(const yaml::Node& property, const std::string& path,
                            ImportedRules& rules) {
  const auto* options = property.get("logicalTypeOptions");
  if (options == nullptr) return;
  for (const auto& [key, span, value] : yaml::as_map(*options)) {
    if (std::ranges::contains(odcs_option_keys(), key)) continue;
    const auto close = nearest(key, odcs_option_keys());
    rules
        .refuse(
            path + "." + key, *value,
            close ? fmt("it may be a misspelt `{}`", *close) : "Pactline does not know this option")
        .span = span;
  }
}

}  // namespace pactline::core
