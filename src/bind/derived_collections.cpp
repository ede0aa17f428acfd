#include "bind/derived.hpp"
#include "ir/build.hpp"

namespace pactline {
namespace {

using ir::ExprPtr;
using ir::Fn;

/// The JSON text of any value, null included.
ExprPtr json_text_of(const Use& use, const ExprPtr& value) {
  return use.call(Fn::coalesce,
                  {ir::cast(use.call(Fn::to_json, {value}), Kind::string), ir::text("null")});
}

/// A null key leaves the text malformed, which is an error, as it should be.
ExprPtr member_text(const Use& use, const ExprPtr& key, const ExprPtr& value) {
  const auto name = json_text_of(use, ir::cast(key, Kind::string));
  return use.call(Fn::append,
                  {use.call(Fn::append, {name, ir::text(":")}), json_text_of(use, value)});
}

/// The round trip sorts an object's keys, and spaces the text as jsonb does.
ExprPtr enclose_as_json(const Use& use, std::string_view brackets, const ExprPtr& items) {
  const auto opened = use.call(Fn::append, {ir::text({brackets[0]}), items});
  return use.call(Fn::to_json,
                  {ir::cast(use.call(Fn::append, {opened, ir::text({brackets[1]})}), Kind::json)});
}

ExprPtr build_json(Use& use) {
  const bool is_object = use.name.ends_with("object");
  if (is_object && use.args.size() % 2 != 0)
    use.check().refuse(use.args.size() - 1, "a key and then a value");
  ir::Exprs items{ir::text(",")};
  for (std::size_t at = 0; at < use.args.size(); at += is_object ? 2 : 1) {
    items.push_back(is_object ? member_text(use, use.args[at], use.args[at + 1])
                              : json_text_of(use, use.args[at]));
  }
  return enclose_as_json(use, is_object ? "{}" : "[]",
                         use.args.empty() ? ir::text("") : use.call(Fn::concat_ws, items));
}

ExprPtr aggregate_json(Use& use) {
  const bool is_object = use.name.contains("object");
  use.check().require_count(is_object ? 2 : 1, is_object ? 2 : 1);
  use.refuse_distinct();
  const auto item =
      is_object ? member_text(use, use.args[0], use.args[1]) : json_text_of(use, use.args[0]);
  return enclose_as_json(use, is_object ? "{}" : "[]",
                         use.aggregate(Fn::string_agg, {item, ir::text(",")}));
}

ExprPtr extract_path(Use& use) {
  use.check().require_count(2, 100);
  auto json = use.args[0];
  for (const auto& step : std::span(use.args).subspan(1))
    json = use.call(Fn::json_step, {json, step});
  return use.name.ends_with("_text") ? use.call(Fn::json_text, {json}) : json;
}

ExprPtr json_elements(Use& use) {
  auto element = use.call(Fn::unnest, {use.call(Fn::json_elements, use.args)});
  return use.name.ends_with("_text") ? use.call(Fn::json_text, {element}) : element;
}

/// An array of the second argument alone, of the first's type.
ExprPtr as_singleton(Use& use, std::size_t array, std::size_t element) {
  use.check().require_count(2, 2);
  if (use.kind(array) != Kind::array) use.check().refuse(array, "an array");
  const auto& value = use.args[element];
  return use.call(Fn::array_of, {value->type.kind == Kind::unknown
                                     ? ir::cast(value, use.args[array]->type.element())
                                     : value});
}

ExprPtr array_length(Use& use) {
  use.check().require_count(2, 2);
  if (std::get<std::int64_t>(use.check().require_literal(1, Kind::integer)) != 1)
    use.check().refuse(1, "1, as arrays have one dimension");
  return use.call(Fn::nullif, {use.call(Fn::cardinality, {use.args[0]}), ir::integer(0)});
}

}  // namespace

void add_derived_collections(DerivedFunctions& all) {
  for (const std::string json : {"json", "jsonb"}) {
    all[json + "_build_object"] = all[json + "_build_array"] = {build_json};
    all[json + "_agg"] = all[json + "_object_agg"] = {aggregate_json, true};
    all[json + "_extract_path"] = all[json + "_extract_path_text"] = {extract_path};
    all[json + "_array_elements"] = all[json + "_array_elements_text"] = {json_elements};
    all[json + "_object_keys"] = {
        [](Use& use) { return use.call(Fn::unnest, {use.call(Fn::json_keys, use.args)}); }};
  }
  all["array_length"] = all["array_upper"] = {array_length};
  all["array_append"] = {[](Use& use) {
    const auto last = as_singleton(use, 0, 1);
    return use.call(Fn::array_concat, {use.args[0], last});
  }};
  all["array_prepend"] = {[](Use& use) {
    const auto first = as_singleton(use, 1, 0);
    return use.call(Fn::array_concat, {first, use.args[1]});
  }};
  all["array_position"] = {[](Use& use) {
    const auto sought = as_singleton(use, 0, 1);
    return use.call(Fn::array_position, {use.args[0], sought});
  }};
  all["string_to_table"] = {
      [](Use& use) { return use.call(Fn::unnest, {use.call(Fn::string_to_array, use.args)}); }};
}

}  // namespace pactline
