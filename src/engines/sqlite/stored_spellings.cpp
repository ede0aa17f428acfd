#include "engines/sqlite/stored_spellings.hpp"

#include <re2/re2.h>

#include <map>

#include "pactline/core/format.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core::sqlite {
namespace {

constexpr auto as_it_is = "{0}";

std::optional<std::string> uuid_spelling(const std::string& sample) {
  static const RE2 digits("[[:xdigit:]]{32}");
  static const RE2 hyphenated("[[:xdigit:]-]{36}");
  const auto* letters = fold(sample) == sample ? as_it_is : "upper({0})";
  if (RE2::FullMatch(sample, hyphenated)) return letters;
  if (RE2::FullMatch(sample, digits)) return fmt("replace({}, '-', '')", letters);
  return std::nullopt;
}

/// `time` has six places, or none if they are zero. Other programs write a fixed number of them, as
/// JavaScript writes three, or as few as they need.
std::string with_fraction_like(const std::string& time, const std::string& fraction) {
  const auto places = fraction.empty() ? 0 : fraction.size() - 1;
  if (places == 0 || (places == 6 && fraction != ".000000")) return time;
  if (places != 3 && !fraction.ends_with('0'))
    return fmt("iif(instr({0}, '.'), rtrim({0}, '0'), {0})", time);
  const auto padded = fmt("({0} || iif(instr({0}, '.'), '', '.000000'))", time);
  return fmt("substr({0}, 1, max(length(rtrim({0}, '0')), {1}))", padded,
             std::string_view("2024-02-29 13:00:00").size() + fraction.size());
}

// Pactline writes `2024-02-29 13:00:00.500000+00:00`.
std::string timestamp_spelling(const std::string& sample, Kind kind) {
  static const RE2 iso(R"(\d{4}-\d\d-\d\d([T ])\d\d:\d\d(?::\d\d(\.\d{1,6})?)?(Z|[+-].*)?)");
  std::string separator;
  std::string fraction;
  std::string zone;
  if (!RE2::FullMatch(sample, iso, &separator, &fraction, &zone)) return as_it_is;
  if (kind == Kind::timestamp) zone.clear();
  if (!zone.empty() && zone != "Z") zone = "+00:00";
  const std::string time = kind == Kind::timestamp ? as_it_is : "replace({0}, '+00:00', '')";
  const auto text = with_fraction_like(time, fraction);
  const bool has_own_zone = kind == Kind::timestamp || zone == "+00:00";
  if (separator == " " && text == time && has_own_zone) return as_it_is;
  return fmt("(replace({}, ' ', '{}') || '{}')", text, separator, zone);
}

std::string boolean_spelling(const std::string& sample) {
  static const std::map<std::string, std::string> pairs{
      {"t", "f"}, {"T", "F"}, {"true", "false"}, {"True", "False"}, {"TRUE", "FALSE"}};
  for (const auto& [yes, no] : pairs) {
    if (sample == yes || sample == no)
      return fmt("CASE {{0}} WHEN 1 THEN '{}' WHEN 0 THEN '{}' END", yes, no);
  }
  return as_it_is;
}

std::optional<std::string> spelling_of(const std::string& sample, Kind kind) {
  static const RE2 number(R"(-?\d+(\.\d+)?([eE][+-]?\d+)?)");
  if (kind == Kind::boolean) return boolean_spelling(sample);
  if (kind == Kind::uuid) return uuid_spelling(sample);
  static const RE2 local_date(R"((\d\d?[/.-]\d\d?[/.-]\d\d|\d{4}[/.]\d\d?[/.]\d).*)");
  if (RE2::FullMatch(sample, number) || RE2::FullMatch(sample, local_date)) return std::nullopt;
  const bool is_timestamp = kind == Kind::timestamp || kind == Kind::timestamptz;
  return is_timestamp ? timestamp_spelling(sample, kind) : as_it_is;
}

}  // namespace

std::optional<std::string> spelling_like(const std::optional<std::string>& sample,
                                         const std::string& declared, Kind kind) {
  std::optional<std::string> spelling = as_it_is;
  if (sample && !sample->empty()) {
    spelling = spelling_of(*sample, kind);
  } else if (kind == Kind::uuid && fold(declared).ends_with("char(32)")) {
    spelling = uuid_spelling(std::string(32, '0'));
  }
  return spelling == as_it_is ? "" : spelling;
}

}  // namespace pactline::core::sqlite
