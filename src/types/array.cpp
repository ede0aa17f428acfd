#include "pactline/core/array.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "pactline/core/convert.hpp"
#include "pactline/core/text.hpp"
#include "types/json.hpp"

namespace pactline::core {
namespace {

std::optional<Elements> split_braces(std::string_view rest) {
  static const RE2 element(
      R"re((?s)\s*(?:"((?:[^"\\]|\\.)*)"()|([^\s,"{}\\](?:[^,"{}\\]*[^\s,"{}\\])?))\s*([,}]))re");
  static const RE2 escape(R"((?s)\\(.))");
  Elements elements;
  rest.remove_prefix(1);
  if (strip(rest) == "}") return elements;
  for (std::string quoted, unused, bare, end; end != "}";) {
    if (!RE2::Consume(&rest, element, &quoted, &unused, &bare, &end)) return std::nullopt;
    RE2::GlobalReplace(&quoted, escape, "\\1");
    elements.push_back(same_name(bare, "null") ? std::nullopt : std::optional(quoted + bare));
  }
  return rest.empty() ? std::optional(elements) : std::nullopt;
}

std::optional<Elements> split_brackets(std::string_view text) try {
  const auto json = Json::parse(text);
  if (json.shape != Json::Shape::array || !std::ranges::all_of(json.items, &Json::is_scalar))
    return std::nullopt;
  return map_to_vector(json.items, [](const Json& item) {
    return item.shape == Json::Shape::null ? std::nullopt : std::optional(item.text);
  });
} catch (const ValueError&) {
  return std::nullopt;
}

}  // namespace

Elements elements_of(std::string_view array) { return split_brackets(array).value(); }

std::vector<Value> values_of(std::string_view array, const Type& element) {
  return map_to_vector(elements_of(array), [&](const auto& text) {
    return text ? parse_value(*text, element).value() : Value{};
  });
}

std::string array_of(const Elements& elements, Kind element) {
  const auto as_json = [&](const std::optional<std::string>& text) -> std::string {
    if (!text) return "null";
    const bool is_bare = element == Kind::boolean || (is_number(element) && is_digit(text->back()));
    return is_bare ? *text : Json::quote(*text);
  };
  return "[" + join(map_to_vector(elements, as_json), ",") + "]";
}

std::optional<std::string> as_element(const Cell& value, Kind kind) {
  return is_null(value) ? std::nullopt : std::optional(to_text(value, kind));
}

std::expected<std::string, std::string> parse_array(std::string_view text, const Type& element) {
  return parse_array(text, element.kind,
                     [&](std::string_view written) { return parse_value(written, element); });
}

std::expected<std::string, std::string> parse_array(std::string_view text, Kind element,
                                                    const ElementReader& read) {
  auto elements = !is_text(text)          ? std::nullopt
                  : text.starts_with('{') ? split_braces(text)
                                          : split_brackets(text);
  if (!elements) return std::unexpected("is not an array like [1, 2]");
  for (auto& written : *elements) {
    if (!written) continue;
    const auto value = read(*written);
    if (!value) return std::unexpected("has an element that " + value.error());
    written = as_element(view(*value), element);
  }
  return array_of(*elements, element);
}

}  // namespace pactline::core
