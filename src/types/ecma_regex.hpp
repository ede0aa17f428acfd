#pragma once

#include <expected>
#include <string>
#include <string_view>

/// ODCS writes patterns in ECMAScript's dialect, where `.`, `\s` and `[…]` mean other things.
namespace pactline::core {

/// The portable pattern that matches the same texts, or why there is none.
std::expected<std::string, std::string> from_ecma_regex(std::string_view pattern);
/// The other way round, which always works.
std::string to_ecma_regex(std::string_view portable);

}  // namespace pactline::core
