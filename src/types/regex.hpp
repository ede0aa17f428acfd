#pragma once

#include <optional>
#include <string>
#include <string_view>

/// Portable regular expressions: the subset that RE2 and PostgreSQL read alike.
namespace pactline {

/// Why `pattern` is outside the subset, if it is.
std::optional<std::string> regex_problem(std::string_view pattern);

/// The pattern with PostgreSQL's meaning spelt out for RE2: `.` matches a newline, and `\s` a
/// vertical tab.
std::string to_re2(std::string_view pattern);

/// Whether the pattern matches anywhere in `text`. `re2_pattern` comes from `to_re2`.
bool regex_matches(std::string_view text, std::string_view re2_pattern);

}  // namespace pactline
