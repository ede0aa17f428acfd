#include "types/regex.hpp"

#include <re2/re2.h>

#include <cctype>
#include <expected>
#include <map>
#include <memory>

#include "base/format.hpp"
#include "base/text.hpp"

namespace pactline {
namespace {

using Translation = std::expected<std::string, std::string>;

Translation translate_escape(std::string_view& rest, bool in_brackets) {
  const auto escape = take_code_points(rest, 2);
  rest.remove_prefix(escape.size());
  if (escape == "\\s") return in_brackets ? "[:space:]" : "[[:space:]]";
  if (escape == "\\S") return in_brackets ? "[:^space:]" : "[^[:space:]]";
  if (escape.size() == 2 &&
      (std::ispunct(escape[1]) != 0 || std::string_view(" dDwWnrtfv").contains(escape[1]))) {
    return std::string(escape);
  }
  return std::unexpected(fmt("engines do not agree on the escape `{}`", escape));
}

Translation translate_brackets(std::string_view& rest) {
  static const RE2 opening(R"((\[\^?\]?))");
  static const RE2 named_class(
      R"((\[:(?:alnum|alpha|blank|digit|graph|lower|print|punct|space|upper|xdigit):\]))");
  static const RE2 unportable(
      R"(\[[:.=]|(?:\\[dDwWsS]|\[:\w+:\])-[^\]]|-\\[dDwWsS]|[^\\]-.-[^\]])");
  std::string result;
  RE2::Consume(&rest, opening, &result);
  while (!rest.empty() && rest[0] != ']') {
    auto ahead = rest;
    std::string part;
    const bool is_class = RE2::Consume(&ahead, named_class, &part);
    const bool starts_range = is_class && ahead.starts_with('-') && !ahead.starts_with("-]");
    if (starts_range || (!is_class && RE2::Consume(&ahead, unportable))) {
      return std::unexpected(
          "engines do not agree on this `[…]`: put a literal `-` last, and "
          "escape a literal `[`");
    }
    if (is_class) {
      rest = ahead;
    } else if (rest[0] == '\\') {
      const auto escape = translate_escape(rest, true);
      if (!escape) return escape;
      part = *escape;
    } else {
      part = rest.substr(0, 1);
      rest.remove_prefix(1);
    }
    result += part;
  }
  return result;
}

std::optional<std::string> operator_problem(std::string_view rest) {
  static const RE2 counted_repeat(R"(\{\d)");
  static const RE2 small_repeat(R"(\{(1?\d?\d|2[0-4]\d|25[0-5])(,(1?\d?\d|2[0-4]\d|25[0-5])?)?\})");
  static const RE2 repeated_anchor(R"([$^][*+?{])");
  const auto starts_with = [&](const RE2& pattern) {
    auto ahead = rest;
    return RE2::Consume(&ahead, pattern);
  };
  if (rest.starts_with("(?") && !rest.starts_with("(?:")) {
    return "flags, named groups and look-arounds are not portable";
  }
  if (starts_with(counted_repeat) && !starts_with(small_repeat)) {
    return "a repeat is `{n}`, `{n,}` or `{n,m}`, up to 255";
  }
  if (starts_with(repeated_anchor)) return "`^` and `$` cannot repeat";
  return std::nullopt;
}

Translation translate(std::string_view rest) {
  std::string result = "(?s)";
  while (!rest.empty()) {
    if (auto problem = operator_problem(rest)) return std::unexpected(*problem);
    if (rest[0] == '\\' || rest[0] == '[') {
      const auto part = rest[0] == '[' ? translate_brackets(rest) : translate_escape(rest, false);
      if (!part) return part;
      result += *part;
    } else {
      result += rest[0];
      rest.remove_prefix(1);
    }
  }
  return result;
}

const RE2& compiled(std::string_view pattern) {
  thread_local std::map<std::string, std::unique_ptr<RE2>, std::less<>> cache;
  auto found = cache.find(pattern);
  if (found == cache.end()) {
    found = cache.emplace(pattern, std::make_unique<RE2>(pattern, RE2::Quiet)).first;
  }
  return *found->second;
}

}  // namespace

std::optional<std::string> regex_problem(std::string_view pattern) {
  const auto translated = translate(pattern);
  if (!translated) return translated.error();
  const RE2 as_written(pattern, RE2::Quiet);
  return as_written.ok() ? std::nullopt : std::optional(as_written.error());
}

std::string to_re2(std::string_view pattern) { return translate(pattern).value(); }

bool regex_matches(std::string_view text, std::string_view re2_pattern) {
  return RE2::PartialMatch(text, compiled(re2_pattern));
}

}  // namespace pactline
