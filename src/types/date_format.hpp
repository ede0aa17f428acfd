#pragma once

#include <cstdint>
#include <expected>
#include <string>
#include <string_view>
#include <vector>

/// The templates of `to_char` and `to_date`, such as `YYYY-MM-DD`.
namespace pactline::core {

struct FormatPart {
  std::string_view pattern;  // Empty for plain text.
  std::string text;
  bool unpadded = false;  // It follows `FM`.
};

/// On failure, gives the rest of the template from where it is not understood.
std::expected<std::vector<FormatPart>, std::string> parse_format(std::string_view format);

std::string format_with(const std::vector<FormatPart>& parts, std::int64_t timestamp);

}  // namespace pactline::core
