#include "types/date_format.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <utility>

#include "base/unicode.hpp"
#include "pactline/core/format.hpp"
#include "pactline/core/temporal.hpp"
#include "pactline/core/text.hpp"
#include "types/calendar.hpp"

namespace pactline::core {
namespace {

// A longer pattern comes before one that it starts with.
constexpr std::array<std::string_view, 33> date_patterns{
    "YYYY", "YY",   "IYYY", "IW",  "ID",  "MONTH", "Month", "month", "MON", "Mon", "mon",
    "MM",   "MI",   "MS",   "DAY", "Day", "day",   "DDD",   "DD",    "DY",  "Dy",  "dy",
    "D",    "HH24", "HH12", "HH",  "SS",  "US",    "AM",    "PM",    "am",  "Q",   "WW"};
constexpr std::array<std::string_view, 12> english_months{
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
constexpr std::array<std::string_view, 7> english_weekdays{
    "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};

std::string upper(std::string_view text) {
  std::string result;
  append_upper(text, result);
  return result;
}

/// A pattern is all in one case, or has only a capital first.
std::string_view pattern_at(std::string_view rest) {
  // PostgreSQL has patterns that start like these, and mean something else.
  const auto start = fold(rest.substr(0, 4));
  if (start == "ssss" || start == "iddd" || (start.starts_with("yyy") && start != "yyyy"))
    return "";
  if (rest.starts_with("pm")) return "am";
  for (const auto pattern : date_patterns) {
    if (rest.starts_with(pattern)) return pattern;
  }
  for (const auto pattern : date_patterns) {
    if (rest.starts_with(fold(pattern))) return pattern;
  }
  return "";
}

std::string in_case_of(std::string_view pattern, std::string_view word) {
  return std::islower(pattern[0]) != 0   ? fold(word)
         : std::isupper(pattern[1]) != 0 ? upper(word)
                                         : std::string(word);
}

std::string format_part(const FormatPart& part, const Civil& at) {
  const auto name = upper(part.pattern);
  const auto word = name.starts_with("MON") ? english_months.at(at.month - 1)
                                            : english_weekdays.at(at.day_of_week());
  if (name == "MON" || name == "DY") return in_case_of(part.pattern, word.substr(0, 3));
  if (name == "MONTH" || name == "DAY")
    return fmt("{:{}}", in_case_of(part.pattern, word), part.unpadded ? 1 : 9);
  if (name == "AM" || name == "PM") return in_case_of(part.pattern, at.hour() < 12 ? "AM" : "PM");
  const auto fraction = at.micros() % micros_per_second;
  if (name == "MS" || name == "US") return fmt("{:06}", fraction).substr(0, name == "MS" ? 3 : 6);
  const std::map<std::string_view, std::int64_t> numbers{
      {"YYYY", at.year},
      {"YY", at.year % 100},
      {"IYYY", at.iso_thursday().year},
      {"IW", (at.iso_thursday().day_of_year() + 6) / 7},
      {"ID", (at.day_of_week() + 6) % 7 + 1},
      {"MM", at.month},
      {"MI", at.minute()},
      {"DDD", at.day_of_year()},
      {"DD", at.day},
      {"D", at.day_of_week() + 1},
      {"HH24", at.hour()},
      {"HH12", (at.hour() + 11) % 12 + 1},
      {"HH", (at.hour() + 11) % 12 + 1},
      {"SS", at.micros() / micros_per_second},
      {"Q", (at.month + 2) / 3},
      {"WW", (at.day_of_year() + 6) / 7}};
  const std::size_t width = part.unpadded || name == "ID" ? 1
                            : name.starts_with("HH")      ? 2
                                                          : name.size();
  return fmt("{:0{}}", numbers.at(name), width);
}

}  // namespace

std::expected<std::vector<FormatPart>, std::string> parse_format(std::string_view format) {
  std::vector<FormatPart> parts;
  for (auto rest = format; !rest.empty();) {
    const bool unpadded = rest.starts_with("FM") || rest.starts_with("fm");
    if (unpadded) rest.remove_prefix(2);
    const auto close = rest.find('"', 1);
    if (const auto pattern = pattern_at(rest); !pattern.empty()) {
      parts.push_back({pattern, "", unpadded});
      rest.remove_prefix(pattern.size());
    } else if (rest.starts_with('"') && close != std::string_view::npos &&
               !rest.substr(0, close).contains('\\') && !unpadded) {
      parts.push_back({"", std::string(rest.substr(1, close - 1))});
      rest.remove_prefix(close + 1);
    } else if (unpadded || std::isalpha(static_cast<unsigned char>(rest[0])) != 0 ||
               rest[0] == '"' || rest[0] == '\\') {
      return std::unexpected(std::string(rest.empty() ? "FM" : rest));
    } else {
      parts.push_back({"", std::string(take_code_points(rest, 1))});
      rest.remove_prefix(parts.back().text.size());
    }
  }
  return parts;
}

std::string format_with(const std::vector<FormatPart>& parts, std::int64_t timestamp) {
  const Civil at(timestamp);
  std::string text;
  for (const auto& part : parts) text += part.pattern.empty() ? part.text : format_part(part, at);
  return text;
}

}  // namespace pactline::core
