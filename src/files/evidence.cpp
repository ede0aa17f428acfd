#include "files/evidence.hpp"

#include "pactline/core/text.hpp"
#include "types/written_dates.hpp"
#include "types/written_numbers.hpp"

namespace pactline::core {
namespace {

constexpr std::int64_t most_typos = 2;
constexpr std::int64_t long_column = 10;
constexpr std::size_t point = 0;
constexpr std::size_t comma = 1;

bool is_whole(std::string_view number) {
  const auto mark = number.find('.');
  return mark == std::string_view::npos ||
         number.find_first_not_of('0', mark + 1) == std::string_view::npos;
}

}  // namespace

void Evidence::Cells::add(std::string_view cell, std::int64_t at) {
  if (count++ > 0) return;
  text = cell;
  line = at;
}

// In a long column one or two cells may be typos: they neither settle it nor unsettle it.
std::optional<std::size_t> Evidence::only_way() const {
  const std::size_t way = one_way[1].count > one_way[0].count ? 1 : 0;
  const auto most = one_way.at(way).count;
  const auto fewest = one_way.at(1 - way).count;
  const bool is_settled = fewest > 0 ? fewest <= most_typos && most >= long_column
                                     : most > (two_way.count >= long_column ? most_typos : 0);
  return is_settled ? std::optional(way) : std::nullopt;
}

void DateEvidence::add(std::string_view text, std::int64_t line) {
  if (text.size() < 8 || is_digits(text.substr(0, 3))) return;  // Most start with their year.
  const auto date = scan_date(text);
  if (!date || !date->has_open_order || date->has_short_year || date->day == date->month) return;
  const bool day_first = date->in_order(DayOrder::day_first).has_value();
  const bool month_first = date->in_order(DayOrder::month_first).has_value();
  if (day_first || month_first)
    (day_first == month_first ? two_way : one_way.at(day_first ? 0 : 1)).add(text, line);
}

void NumberEvidence::add(std::string_view text, std::int64_t line) {
  if (text.empty() || is_digits(text)) {
    has_bare_ |= !text.empty();
    return;
  }
  const auto with_point = standard_number(text, '.');
  const auto with_comma = standard_number(text, ',');
  has_text |= !with_point && !with_comma;
  if (with_point == with_comma) return;
  if (with_point && with_comma) {
    two_way.add(text, line);
    (text.contains(',') ? has_comma_group_ : has_point_group_) = true;
    (is_whole(*with_point) && is_whole(*with_comma) ? has_whole_group_ : has_broken_group_) = true;
  } else if (!is_integer ||
             is_whole(with_point ? *with_point : *with_comma)) {  // Or else it is just bad.
    one_way.at(with_point ? point : comma).add(text, line);
    has_point_thousands_ |= with_comma && text.contains('.');
  }
}

bool NumberEvidence::is_plain() const {
  return one_way[point].count > most_typos && one_way[comma].count == 0;
}

void NumberEvidence::inform(Context& context, const NumberEvidence& other) const {
  const auto way = only_way();
  if (!way || (other.two_way.count >= long_column && one_way.at(*way).count <= most_typos)) return;
  (*way == point ? context.has_points : context.has_commas) = true;
}

std::optional<char> NumberEvidence::separator(const Context& context) const {
  const bool leans_to_commas =
      context.has_commas || (context.has_semicolons && !context.has_points);
  if (only_way() == point) return '.';
  if (only_way() == comma) {
    // `1.234` is the standard form, so it takes more than a stray comma to make it 1234.
    const bool is_sure =
        leans_to_commas || has_point_thousands_ || one_way[comma].count > most_typos;
    return is_sure || !has_point_group_ ? std::optional(',') : std::nullopt;
  }
  if (two_way.count == 0) return '.';
  if ((has_comma_group_ && has_point_group_) || one_way[comma].count > 0) return std::nullopt;
  const bool must_be_thousands = is_integer && has_broken_group_;
  if (has_comma_group_)
    return must_be_thousands && !leans_to_commas ? std::optional('.') : std::nullopt;
  if (must_be_thousands && context.has_commas && !context.has_points) return ',';
  // A program that writes 1 as `1.000` writes 500 as `500.000`.
  const bool hints_at_thousands = is_integer && has_whole_group_ && has_bare_;
  return leans_to_commas || hints_at_thousands ? std::nullopt : std::optional('.');
}

}  // namespace pactline::core
