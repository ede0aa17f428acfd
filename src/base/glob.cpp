#include "base/glob.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <clocale>

#include "pactline/core/text.hpp"

namespace pactline::core {
namespace {

using Parts = std::span<const std::string_view>;

std::string with_folded_extension(std::string_view name) {
  const auto dot = std::min(name.rfind('.'), name.size());
  return std::string(name.substr(0, dot)) + fold(name.substr(dot));
}

bool matches_name(std::string_view pattern, std::string_view name, bool is_file) {
  const auto fits = [](const std::string& wanted, const std::string& given) {
    static auto* const by_character = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    auto* const usual = uselocale(by_character);
    const int result = fnmatch(wanted.c_str(), given.c_str(), FNM_PERIOD | FNM_NOESCAPE);
    uselocale(usual);
    return result == 0;
  };
  if (name == "_temporary" || name == "_SUCCESS") return pattern == name;  // Spark leaves these.
  return pattern == name || fits(std::string(pattern), std::string(name)) ||
         (is_file && fits(with_folded_extension(pattern), with_folded_extension(name)));
}

bool matches_parts(Parts pattern, Parts path) {
  if (pattern.empty() || path.empty()) return pattern.empty() && path.empty();
  const bool takes_one = matches_name(pattern.front(), path.front(), path.size() == 1);
  if (takes_one && matches_parts(pattern.subspan(1), path.subspan(1))) return true;
  return pattern.front() == "**" && (matches_parts(pattern.subspan(1), path) ||
                                     (takes_one && matches_parts(pattern, path.subspan(1))));
}

}  // namespace

bool matches_glob(std::string_view pattern, std::string_view path) {
  return matches_parts(split(pattern, "/"), split(path, "/"));
}

std::string_view fixed_folder(std::string_view pattern) {
  return pattern.substr(0, pattern.rfind('/', pattern.find_first_of("*?[")) + 1);
}

}  // namespace pactline::core
