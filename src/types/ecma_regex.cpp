#include "types/ecma_regex.hpp"

#include <re2/re2.h>

#include <map>

#include "base/unicode.hpp"
#include "pactline/core/text.hpp"
#include "types/regex.hpp"

namespace pactline::core {
namespace {

constexpr auto ecma_spaces = "\\s\u00A0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000\uFEFF";
constexpr auto ecma_dot = "[^\\n\\r\u2028\u2029]";

std::string_view take_token(std::string_view& rest, const RE2& shape) {
  std::string_view token = rest;
  if (!RE2::Consume(&rest, shape, &token)) rest = {};
  return token;
}

/// For `\x41`, `\u0041` and `\u{41}`.
std::string escaped_character(std::string_view token) {
  const auto digits = token.substr(token[2] == '{' ? 3 : 2);
  const auto point = std::stoi(std::string(digits), nullptr, 16);
  if (point == 0 || (point >= 0xD800 && point < 0xE000) || point > 0x10FFFF)
    return std::string(token);
  std::string text = point < 128 && std::ispunct(point) != 0 ? "\\" : "";
  append_code_point(point, text);
  return text;
}

/// What has no translation stays, and is then refused as not portable.
std::string portable_token(std::string_view token, bool in_brackets) {
  if (token.size() > 2 && token.starts_with('\\'))
    return token[1] == 'x' || token[1] == 'u' ? escaped_character(token)
                                              : std::string(token.substr(1));
  if (token == "\\s") return in_brackets ? ecma_spaces : std::string("[") + ecma_spaces + "]";
  if (in_brackets) return token == "[" ? "\\[" : std::string(token);
  if (token == "\\S") return std::string("[^") + ecma_spaces + "]";
  if (token == ".") return ecma_dot;
  if (token == "[\\s\\S]" || token == "[\\S\\s]" || token == "[^]") return ".";
  return token.starts_with("(?<") && token.ends_with('>') ? "(" : std::string(token);
}

std::string ecma_token(std::string_view token, bool in_brackets) {
  static const std::map<std::string_view, std::string> members{
      {"\\s", "\\t-\\r "},        {"\\S", "\\x00-\\x08\\x0E-\\x1F!-\\uFFFF"},
      {"[:alnum:]", "0-9A-Za-z"}, {"[:alpha:]", "A-Za-z"},
      {"[:blank:]", "\\t "},      {"[:digit:]", "0-9"},
      {"[:graph:]", "!-~"},       {"[:lower:]", "a-z"},
      {"[:print:]", " -~"},       {"[:punct:]", "!-/:-@\\[-`{-~"},
      {"[:space:]", "\\t-\\r "},  {"[:upper:]", "A-Z"},
      {"[:xdigit:]", "0-9A-Fa-f"}};
  if (in_brackets) return members.contains(token) ? members.at(token) : std::string(token);
  if (token == ".") return "[\\s\\S]";
  if (token == "\\s") return "[\\t-\\r ]";
  if (token == "\\S") return "[^\\t-\\r ]";
  return token == "[]" ? "[\\]" : token == "[^]" ? "[^\\]" : std::string(token);
}

}  // namespace

std::expected<std::string, std::string> from_ecma_regex(std::string_view pattern) {
  static const RE2 escape(
      R"((?s)(\\x[[:xdigit:]]{2}|\\u[[:xdigit:]]{4}|\\u\{[[:xdigit:]]{1,6}\}|\\.|.))");
  static const RE2 compound(R"((\[\\s\\S\]|\[\\S\\s\]|\[\^?\]|\(\?<\w+>))");
  static const auto not_space = ecma_token("\\S", true);
  std::string portable;
  bool in_brackets = false;
  for (auto rest = pattern; !rest.empty();) {
    if (in_brackets && rest.starts_with(not_space)) {
      portable += "\\S";
      rest.remove_prefix(not_space.size());
      continue;
    }
    std::string_view token;
    if (in_brackets || !RE2::Consume(&rest, compound, &token)) token = take_token(rest, escape);
    if (token == "[]") return std::unexpected("`[]` matches nothing");
    if (in_brackets && token == "\\S")
      return std::unexpected("engines do not agree on `\\S` inside `[…]`");
    portable += portable_token(token, in_brackets);
    in_brackets = in_brackets ? token != "]" : token == "[";
  }
  if (auto problem = regex_problem(portable)) return std::unexpected(*problem);
  return portable;
}

std::string to_ecma_regex(std::string_view portable) {
  static const RE2 outside(R"((?s)(\[\^?\]|\\.|.))");
  static const RE2 inside(R"((?s)(\[:\w+:\]|\\.|.))");
  std::string pattern;
  for (bool in_brackets = false; !portable.empty();) {
    const auto token = take_token(portable, in_brackets ? inside : outside);
    pattern += ecma_token(token, in_brackets);
    in_brackets = in_brackets ? token != "]" : token.starts_with('[');
  }
  return pattern;
}

}  // namespace pactline::core
