#pragma once

#include <format>
#include <string>

namespace pactline::core {

/// `std::vformat`
std::string format_erased(std::string_view pattern, std::format_args args);

/// `std::format`, with its machinery compiled once. Calling it directly adds three seconds to the
/// build of each file that does.
template <class... Args>
std::string fmt(std::format_string<const Args&...> pattern, const Args&... args) {
  return format_erased(pattern.get(), std::make_format_args(args...));
}

}  // namespace pactline::core
