#include "types/number_format.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "pactline/core/text.hpp"
#include "pactline/core/value.hpp"

namespace pactline::core {
namespace {

/// Puts digits into a pattern's places from the right. Places that they leave over are dropped,
/// unless a `0` at or before them asks for zeros. Nothing if there are too few places.
std::optional<std::string> fill_from_right(std::string pattern, std::string_view digits) {
  auto start = std::min(pattern.find('0'), pattern.size());
  for (auto at = pattern.size(); at-- > 0;) {
    if (pattern[at] == ',') continue;
    pattern[at] = digits.empty() ? '0' : digits.back();
    if (digits.empty()) continue;
    digits.remove_suffix(1);
    start = std::min(start, at);
  }
  return digits.empty() ? std::optional(pattern.substr(start)) : std::nullopt;
}

}  // namespace

std::optional<NumberFormat> NumberFormat::parse(std::string_view text) {
  static const RE2 shape(R"((?i)(FM)?([09](?:,?[09]){0,37})(?:\.([09]{1,18}))?)");
  NumberFormat parsed;
  std::string mode;
  if (!RE2::FullMatch(text, shape, &mode, &parsed.whole, &parsed.fraction)) return std::nullopt;
  parsed.trims = !mode.empty();
  return parsed;
}

std::string NumberFormat::format(Decimal number) const {
  const auto rounded = *rescale(number, std::min(number.scale, static_cast<int>(fraction.size())),
                                Rounding::half_away_from_zero);
  const auto plain =
      to_string(Decimal{rounded.units < 0 ? -rounded.units : rounded.units, rounded.scale});
  const auto parts = split(plain, ".");
  std::string places(parts.size() > 1 ? parts[1] : "");
  places.resize(fraction.size(), '0');
  while (trims && places.ends_with('0') && fraction[places.size() - 1] == '9') places.pop_back();

  const bool hides_zero = parts[0] == "0" && !places.empty();
  auto text = fill_from_right(whole, hides_zero ? "" : parts[0]);
  if (!text) {
    text = replace_all(replace_all(whole, "0", "#"), "9", "#");
    places.assign(fraction.size(), '#');
  }
  if (rounded.units < 0) text->insert(0, "-");
  if (!trims) text->insert(0, whole.size() + 1 - text->size(), ' ');
  return fraction.empty() ? *text : *text + "." + places;
}

}  // namespace pactline::core
