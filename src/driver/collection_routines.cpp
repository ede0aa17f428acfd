#include <algorithm>
#include <array>
#include <cmath>

#include "driver/routines.hpp"
#include "pactline/core/array.hpp"
#include "pactline/core/convert.hpp"
#include "types/json.hpp"

namespace pactline::core {
namespace {

using ir::Fn;
using Args = Routine::Args;
using Text = std::string_view;
using Shape = Json::Shape;

Json json_in(const Cell& cell) { return Json::parse(text_in(cell)); }
Cell dumped(const Json* found, std::string& out) {
  return found != nullptr ? out = found->dump() : Cell{};
}

const Json* element_at(const Json& list, std::int64_t index) {
  if (index < 0) index += std::ssize(list.items);
  return list.shape == Shape::array && index >= 0 && index < std::ssize(list.items)
             ? &list.items[index]
             : nullptr;
}

/// As in jsonb, a scalar counts here as an array of itself.
Cell json_element(Args args, std::string& out) {
  const auto whole = json_in(args[0]);
  const auto index = std::get<std::int64_t>(args[1]);
  return dumped(
      whole.is_scalar() && (index == 0 || index == -1) ? &whole : element_at(whole, index), out);
}

Cell json_step(Args args, std::string& out) {
  const auto whole = json_in(args[0]);
  if (whole.shape == Shape::object) return dumped(whole.find(text_in(args[1])), out);
  const auto index = parse_value(text_in(args[1]), Kind::integer, Reading::cast);
  return index && !text_in(args[1]).ends_with(' ')
             ? dumped(element_at(whole, std::get<std::int64_t>(*index)), out)
             : Cell{};
}

Cell json_text(Args args, std::string& out) {
  const auto whole = json_in(args[0]);
  if (whole.shape == Shape::null) return Null{};
  return out = whole.is_scalar() ? whole.text : whole.dump();
}

Json require(const Cell& cell, Shape shape) {
  auto whole = json_in(cell);
  if (whole.shape != shape)
    throw ValueError(shape == Shape::array ? "a JSON value is not an array"
                                           : "a JSON value is not an object");
  return whole;
}

/// At the top level only, a scalar is in an array that has it as an item.
bool json_contains(const Json& whole, const Json& part) {
  if (whole.shape != Shape::array || !part.is_scalar()) return whole.contains(part);
  return std::ranges::any_of(whole.items, [&](const Json& item) { return item.equals(part); });
}

Cell json_has_key(Args args, std::string& /*scratch*/) {
  const auto whole = json_in(args[0]);
  return whole.find(text_in(args[1])) != nullptr ||
         json_contains(whole, {Shape::string, std::string(text_in(args[1]))});
}

/// Two objects merge. Anything else joins as arrays.
Cell json_concat(Args args, std::string& out) {
  const std::array sides{json_in(args[0]), json_in(args[1])};
  const bool merges = sides[0].shape == Shape::object && sides[1].shape == Shape::object;
  Json joined{merges ? Shape::object : Shape::array};
  for (const auto& side : sides) {
    joined.items.append_range(merges || side.shape == Shape::array ? side.items
                                                                   : std::vector{side});
    if (merges) joined.keys.append_range(side.keys);
  }
  return out =
             Json::parse(joined.dump()).dump();  // This sorts the keys, and keeps the last of each.
}

Cell json_without_key(Args args, std::string& out) {
  auto whole = json_in(args[0]);
  if (whole.is_scalar()) throw ValueError("cannot delete from a JSON scalar");
  if (const auto* found = whole.find(text_in(args[1]))) {
    const auto at = found - whole.items.data();
    whole.keys.erase(whole.keys.begin() + at);
    whole.items.erase(whole.items.begin() + at);
  } else if (whole.shape == Shape::array) {
    std::erase_if(whole.items, [&](const Json& item) {
      return item.shape == Shape::string && item.text == text_in(args[1]);
    });
  }
  return out = whole.dump();
}

Cell json_without_element(Args args, std::string& out) {
  auto list = require(args[0], Shape::array);
  if (const auto* found = element_at(list, std::get<std::int64_t>(args[1])))
    list.items.erase(list.items.begin() + (found - list.items.data()));
  return out = list.dump();
}

std::string to_json(const Cell& value, Kind kind) {
  std::string scratch;
  std::string written(text_in(cast(value, kind, Kind::string, scratch)));
  if (kind == Kind::json || kind == Kind::boolean || (is_number(kind) && is_digit(written.back())))
    return Json::parse(written).dump();
  if (kind == Kind::timestamp || kind == Kind::timestamptz) written[10] = 'T';
  return Json::quote(kind == Kind::timestamptz ? written + ":00" : written);
}

void add_json_routines(std::vector<Routine>& all) {
  using enum Kind;
  const auto add = [&](const char* name, Fn function, std::vector<Kind> parameters, Kind result,
                       Routine::Body body) {
    all.push_back({name, function, std::move(parameters), result, std::move(body)});
  };
  add("json_field", Fn::json_field, {json, string}, json,
      [](Args a, std::string& out) { return dumped(json_in(a[0]).find(text_in(a[1])), out); });
  add("json_element", Fn::json_element, {json, integer}, json, json_element);
  add("json_step", Fn::json_step, {json, string}, json, json_step);
  add("json_text", Fn::json_text, {json}, string, json_text);
  add("json_has_key", Fn::json_has_key, {json, string}, boolean, json_has_key);
  add("json_contains", Fn::json_contains, {json, json}, boolean,
      [](Args a, std::string&) -> Cell { return json_contains(json_in(a[0]), json_in(a[1])); });
  add("json_equal", Fn::json_equal, {json, json}, boolean,
      [](Args a, std::string&) -> Cell { return json_in(a[0]).equals(json_in(a[1])); });
  add("json_concat", Fn::json_concat, {json, json}, json, json_concat);
  add("json_without_key", Fn::json_without_key, {json, string}, json, json_without_key);
  add("json_without_element", Fn::json_without_element, {json, integer}, json,
      json_without_element);
  add("array_as_json", Fn::to_json, {array}, json,
      [](Args a, std::string& out) -> Cell { return out = json_in(a[0]).dump(); });
  add("json_length", Fn::json_length, {json}, integer,
      [](Args a, std::string&) -> Cell { return std::ssize(require(a[0], Shape::array).items); });
  add("json_typeof", Fn::json_typeof, {json}, string, [](Args a, std::string&) -> Cell {
    constexpr std::array<Text, 6> names{"null", "boolean", "number", "string", "array", "object"};
    return names.at(static_cast<std::size_t>(json_in(a[0]).shape));
  });
  add("json_elements", Fn::json_elements, {json}, array, [](Args a, std::string& out) -> Cell {
    return out = array_of(Elements(std::from_range,
                                   map_to_vector(require(a[0], Shape::array).items, &Json::dump)),
                          json);
  });
  add("json_keys", Fn::json_keys, {json}, array, [](Args a, std::string& out) -> Cell {
    return out = array_of(Elements(std::from_range, require(a[0], Shape::object).keys), string);
  });
  for (const Kind kind : scalar_kinds()) {
    all.push_back({to_string(kind) + "_as_json",
                   Fn::to_json,
                   {kind},
                   json,
                   [kind](Args a, std::string& out) -> Cell { return out = to_json(a[0], kind); }});
  }
}

/// How many of the second array's elements are in the first, and how many it has. Null is in none.
std::pair<std::ptrdiff_t, std::ptrdiff_t> count_shared(Args args) {
  const auto whole = elements_of(text_in(args[0]));
  const auto sought = elements_of(text_in(args[1]));
  return {std::ranges::count_if(sought,
                                [&](const auto& element) {
                                  return element && std::ranges::contains(whole, element);
                                }),
          std::ssize(sought)};
}

Cell position(Args args, std::string& /*scratch*/) {
  const auto whole = elements_of(text_in(args[0]));
  const auto found = std::ranges::find(whole, elements_of(text_in(args[1])).at(0));
  return found == whole.end() ? Cell{} : found - whole.begin() + 1;
}

Cell join_elements(Args args, std::string& out) {
  Names present;
  for (const auto& element : elements_of(text_in(args[0]))) {
    if (element) present.push_back(*element);
  }
  return out = join(present, text_in(args[1]));
}

Cell split_text(Args args, std::string& out) {
  const auto parts =
      text_in(args[0]).empty() ? std::vector<Text>{} : split(text_in(args[0]), text_in(args[1]));
  return out = array_of(
             map_to_vector(parts, [](Text part) { return std::optional<std::string>(part); }),
             Kind::string);
}

}  // namespace

void add_collection_routines(std::vector<Routine>& all) {
  using enum Kind;
  add_json_routines(all);
  const auto size = [](Args a, std::string&) -> Cell {
    return std::ssize(elements_of(text_in(a[0])));
  };
  const auto overlaps = [](Args a, std::string&) -> Cell { return count_shared(a).first > 0; };
  const auto contains = [](Args a, std::string&) -> Cell {
    const auto [shared, sought] = count_shared(a);
    return shared == sought;
  };
  all.push_back({"cardinality", Fn::cardinality, {array}, integer, size});
  all.push_back({"array_contains", Fn::array_contains, {array, array}, boolean, contains});
  all.push_back({"array_overlaps", Fn::array_overlaps, {array, array}, boolean, overlaps});
  all.push_back({"array_position", Fn::array_position, {array, array}, integer, position});
  all.push_back({"array_to_string", Fn::array_to_string, {array, string}, string, join_elements});
  all.push_back({"string_to_array", Fn::string_to_array, {string, string}, array, split_text});
}

}  // namespace pactline::core
