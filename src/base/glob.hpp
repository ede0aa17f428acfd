#pragma once

#include <string>
#include <string_view>

namespace pactline::core {

constexpr bool has_wildcard(std::string_view path) {
  return path.find_first_of("*?[") != std::string_view::npos;
}

/// Whether a path fits a pattern of `*`, `?`, `[a-z]` and `**`, which stands for any folders.
/// Wildcards pass over hidden names. An extension fits in any case.
bool matches_glob(std::string_view pattern, std::string_view path);

/// The start of a pattern, up to the last `/` before its first wildcard.
std::string_view fixed_folder(std::string_view pattern);

}  // namespace pactline::core
