#include "types/written_numbers.hpp"

#include <algorithm>
#include <array>

#include "pactline/core/text.hpp"

namespace pactline::core {
namespace {

constexpr std::string_view digits = "0123456789";

/// Removes a sign, which accountants write after the number or as brackets around it.
bool take_minus(std::string_view& text) {
  if (text.size() > 2 && text.starts_with('(') && text.ends_with(')')) {
    text = strip_padding(text.substr(1, text.size() - 2));
    return true;
  }
  for (const std::string_view minus : {"-", "\u2212"}) {
    if (!text.starts_with(minus) && !text.ends_with(minus)) continue;
    text = text.substr(text.starts_with(minus) ? minus.size() : 0, text.size() - minus.size());
    text = strip_padding(text);
    return true;
  }
  if (text.starts_with('+')) text.remove_prefix(1);
  return false;
}

bool is_exponent(std::string_view text) {
  text.remove_prefix(1);
  return is_digits(text.substr(text.starts_with('+') || text.starts_with('-') ? 1 : 0));
}

/// The digits of `1,234,567`, or of India's `12,34,567`.
std::optional<std::string> without_groups(std::string_view whole) {
  constexpr std::array<std::string_view, 8> separators{",",      ".",      " ", "\u00A0",
                                                       "\u202F", "\u2009", "'", "\u2019"};
  const auto first = whole.find_first_not_of(digits);
  if (first == std::string_view::npos) return std::string(whole);
  const auto* separator = std::ranges::find_if(
      separators, [&](std::string_view known) { return whole.substr(first).starts_with(known); });
  if (separator == separators.end() || whole.starts_with('0')) return std::nullopt;
  const auto groups = split(whole, *separator);
  const std::size_t width = *separator == "," && groups[1].size() == 2 ? 2 : 3;
  std::string joined;
  for (const auto& group : groups) {
    const bool fits = &group == &groups.front()  ? group.size() <= width
                      : &group == &groups.back() ? group.size() == 3
                                                 : group.size() == width;
    if (!fits || !is_digits(group)) return std::nullopt;
    joined += group;
  }
  return joined;
}

}  // namespace

std::optional<std::string> standard_number(std::string_view text, char decimal_mark) {
  const bool is_negative = take_minus(text);
  const auto exponent = text.substr(std::min(text.find_first_of("eE"), text.size()));
  if (!exponent.empty() && !is_exponent(exponent)) return std::nullopt;
  text.remove_suffix(exponent.size());
  const auto mark = text.find(decimal_mark);
  auto number = without_groups(text.substr(0, mark));
  if (!number || text.empty()) return std::nullopt;
  if (mark != std::string_view::npos) {
    const auto fraction = text.substr(mark + 1);
    const bool may_be_bare = fraction.empty() && decimal_mark == '.' && !number->empty();
    if (!is_digits(fraction) && !may_be_bare) return std::nullopt;
    number->append(".").append(fraction);
  }
  if (is_negative) number->insert(0, "-");
  return number->append(exponent);
}

bool has_unit(std::string_view text) {
  const auto first = text.find_first_of(digits);
  if (first == std::string_view::npos) return false;
  const auto bare = text.substr(first, text.find_last_of(digits) + 1 - first);
  const auto rest = std::string(text.substr(0, first)).append(text.substr(first + bare.size()));
  const bool is_sign = rest.find_first_of("$%") != std::string::npos || rest.contains("€") ||
                       rest.contains("£") || rest.contains("¥") || rest.contains("₹");
  const bool is_word = first == 0 && rest.starts_with(' ');
  return (is_sign || is_word) && (standard_number(bare, '.') || standard_number(bare, ','));
}

}  // namespace pactline::core
