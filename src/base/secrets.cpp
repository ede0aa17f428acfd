#include "pactline/core/secrets.hpp"

#include <re2/re2.h>

#include "pactline/core/text.hpp"

namespace pactline::core {
namespace {

bool names_a_password(std::string_view key) {
  static const RE2 usual("(?i)pass|pw|pwd|.*(password|passwd|secret|token|signature|api_?key)");
  return RE2::FullMatch(key, usual) || edit_distance(fold(key), "password") <= 2;
}

}  // namespace

std::string Secret::redact(std::string_view message) const {
  return replace_all(message, text_, "***");
}

std::string mask_passwords(std::string_view line, std::string_view before) {
  static const RE2 open_key(R"re((\w+)["']?\s*:\s*[|>+-]*\s*$)re");
  static const RE2 in_url(R"(:/+[^\s:/]*:(.*)@)");
  static const RE2 in_bare_url(R"([^\s:/]:([^\s/"']\S*)@)");
  static const RE2 key(R"re((\w+)["']?\s*[:= ]\s*)re");
  std::string masked(line);
  const auto star = [&](std::string_view part) {
    if (part.starts_with("${") && part.find('}') == part.size() - 1) return;
    masked.replace(part.data() - line.data(), part.size(), part.size(), '*');
  };
  std::string_view found;
  constexpr std::size_t reach = 200;
  if (RE2::PartialMatch(before.substr(before.size() - std::min(before.size(), reach)), open_key,
                        &found) &&
      names_a_password(found))
    star(strip(line));
  if (RE2::PartialMatch(line, in_url, &found) || RE2::PartialMatch(line, in_bare_url, &found))
    star(found);
  // A value that does not parse has no known end, so the rest of the line goes.
  for (auto rest = line; RE2::FindAndConsume(&rest, key, &found);) {
    if (names_a_password(found)) star(rest);
  }
  return masked;
}

}  // namespace pactline::core
