#include <algorithm>
#include <array>

#include "ir/build.hpp"
#include "ir/catalog.hpp"

namespace pactline::core::ir {
namespace {

Type to_json_type(Arguments& args) {
  args.require_count(1, 1);
  using enum Kind;
  const Type type = args.unify();
  if (type.kind == binary) args.refuse(0, "a value that is not binary");
  if (type.kind == array &&
      !std::ranges::contains(std::array{integer, decimal, string, boolean, date, uuid},
                             type.element_kind))
    args.refuse(0, "an array of exact numbers, strings, booleans, dates or uuids");
  return Kind::json;
}

}  // namespace

void add_json_functions(Catalog& catalog) {
  constexpr Kind json = Kind::json;
  constexpr Kind string = Kind::string;
  const auto add = [&](Fn id, const std::string& stem, TypeRule rule) {
    catalog.add({.id = id,
                 .name = "jsonb_" + stem,
                 .type_rule = std::move(rule),
                 .aliases = {"json_" + stem}});
  };
  catalog.add({Fn::json_field, "json -> key", takes({json, string}, json), Nulls::possible});
  catalog.add(
      {Fn::json_element, "json -> index", takes({json, Kind::integer}, json), Nulls::possible});
  catalog.add({Fn::json_step, "json #> path", takes({json, string}, json), Nulls::possible});
  catalog.add({Fn::json_text, "json ->> key", takes({json}, string), Nulls::possible});
  add(Fn::json_typeof, "typeof", takes({json}, string));
  add(Fn::json_length, "array_length", takes({json}, Kind::integer));
  catalog.add({Fn::json_has_key, "?", takes({json, string}, Kind::boolean)});
  catalog.add({Fn::json_contains, "json @> json", takes({json, json}, Kind::boolean)});
  catalog.add({Fn::json_equal, "json = json", takes({json, json}, Kind::boolean)});
  catalog.add({Fn::json_concat, "json || json", takes({json, json}, json)});
  catalog.add({Fn::json_without_key, "json - key", takes({json, string}, json)});
  catalog.add({Fn::json_without_element, "json - index", takes({json, Kind::integer}, json)});
  // Only `unnest` reads these two, so they may give an empty array for null.
  catalog.add({Fn::json_elements, "elements of json", takes({json}, Type::array_of(json))});
  catalog.add({Fn::json_keys, "keys of json", takes({json}, Type::array_of(string))});
  catalog.add(
      {.id = Fn::to_json, .name = "to_jsonb", .type_rule = to_json_type, .aliases = {"to_json"}});
}

}  // namespace pactline::core::ir
