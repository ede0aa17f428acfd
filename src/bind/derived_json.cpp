#include "bind/derived.hpp"
#include "ir/build.hpp"

namespace pactline::core {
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

}  // namespace

// A JSON string keeps its quotes in the text, and so is no number.
ExprPtr json_as_scalar(const ExprPtr& json, const Type& type, const Span& span) {
  auto text = ir::call(Fn::nullif, {ir::cast(json, Kind::string), ir::text("null")}, span);
  if (type.kind == Kind::integer) text = ir::cast(text, Type::decimal(max_precision, 0), span);
  if (type.kind == Kind::boolean) {
    const auto is_number =
        ir::call(Fn::equal, {ir::call(Fn::json_typeof, {json}), ir::text("number")});
    text =
        ir::case_when({{is_number, ir::call(Fn::append, {ir::text("the number "), text})}}, text);
  }
  return ir::cast(text, type, span);
}

void add_derived_json(DerivedFunctions& all) {
  for (const std::string json : {"json", "jsonb"}) {
    all[json + "_build_object"] = all[json + "_build_array"] = {build_json};
    all[json + "_agg"] = all[json + "_object_agg"] = {aggregate_json, true};
    all[json + "_extract_path"] = all[json + "_extract_path_text"] = {extract_path};
    all[json + "_array_elements"] = all[json + "_array_elements_text"] = {json_elements};
    all[json + "_object_keys"] = {
        [](Use& use) { return use.call(Fn::unnest, {use.call(Fn::json_keys, use.args)}); }};
  }
  all["row_to_json"] =
      all["array_to_json"] = {[](Use& use) { return use.call(Fn::to_json, use.args); }};
}

}  // namespace pactline::core
