#include "files/conventions.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "types/written_numbers.hpp"

namespace pactline {
namespace {

constexpr std::int64_t most_typos = 2;
constexpr std::int64_t long_column = 10;
constexpr std::size_t point = 0;
constexpr std::size_t comma = 1;

bool is_whole(std::string_view number) { return !number.contains('.') || number.ends_with(".000"); }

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

Conventions::Conventions(const FileInput& input, Fields fields, Opener open)
    : file_(input.file.name),
      style_(input.asset.style),
      fields_(std::move(fields)),
      columns_(fields_.size(), {.separator = style_.decimal_separator,
                                .order = style_.date_format.and_then(&DatePattern::order)}),
      open_(std::move(open)) {}

char Conventions::decimal_separator(std::size_t column) {
  auto& own = columns_[column];
  if (own.separator) return *own.separator;
  survey_until([] { return false; });
  const auto separator = own.numbers.only_way()
                             .transform([](std::size_t way) { return way == point ? '.' : ','; })
                             .or_else([&] { return likely_separator(column); });
  if (!separator && own.numbers.two_way.count > 0) {
    refuse(column, own.numbers, {"a decimal point", "a decimal comma"},
           R"(set `decimal_separator` on the asset, to "." or ",")");
  }
  if (separator == ',' && own.numbers.two_way.count > 0) own.finding = "with decimal commas";
  return own.separator.emplace(separator.value_or('.'));
}

bool Conventions::has_decimal_points(std::size_t column) {
  const auto& own = columns_[column];
  const auto is_plain = [&] {
    return own.numbers.one_way[point].count > most_typos && own.numbers.one_way[comma].count == 0;
  };
  if (!own.separator) survey_until(is_plain);
  return (!own.separator && is_plain()) || decimal_separator(column) == '.';
}

// A column that does not settle it. `1.234` is the standard form, and is taken as such unless the
// file speaks against it. `1,234` is whole only as thousands, which is enough for an integer.
std::optional<char> Conventions::likely_separator(std::size_t column) const {
  const auto file_shows = [&](std::size_t way) {
    return std::ranges::any_of(
        columns_, [&](const Column& other) { return other.numbers.one_way.at(way).count > 0; });
  };
  const auto& own = columns_[column];
  const bool must_be_thousands =
      fields_[column].type.kind == Kind::integer && own.has_two_way_fraction;
  if (!file_shows(comma) && (file_shows(point) || !suggests_commas_)) {
    if (!own.has_two_way_comma || (must_be_thousands && !own.has_two_way_point)) return '.';
  }
  if (file_shows(comma) && !file_shows(point) && must_be_thousands && !own.has_two_way_comma)
    return ',';
  return std::nullopt;
}

DayOrder Conventions::day_order(std::size_t column) {
  auto& own = columns_[column];
  if (own.order) return *own.order;
  survey_until([] { return false; });
  const auto way = own.dates.only_way();
  const auto& [day_first, month_first] = own.dates.one_way;
  if (!way && own.dates.two_way.count + day_first.count + month_first.count > 0) {
    refuse(column, own.dates, {"the day first", "the month first"},
           "set `date_format` on the asset, to `DD/MM/YYYY` or `MM/DD/YYYY`");
  }
  if (way) own.finding = *way == 0 ? "with the day first" : "with the month first";
  return own.order.emplace(static_cast<DayOrder>(way.value_or(0)));
}

std::vector<std::pair<std::string, std::string>> Conventions::findings() const {
  std::vector<std::pair<std::string, std::string>> found;
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    if (!columns_[at].finding.empty()) found.emplace_back(fields_[at].name, columns_[at].finding);
  }
  return found;
}

void Conventions::survey_until(const std::function<bool()>& knows_enough) {
  while (!is_complete_ && !knows_enough()) {
    if (!records_) records_ = open_();
    suggests_commas_ = records_->suggests_decimal_commas();
    is_complete_ = !records_->next(record_);
    for (std::size_t at = 0; !is_complete_ && !record_.fault && at < fields_.size(); ++at) {
      const auto text = strip_padding(record_.cells[at].text);
      if (!record_.cells[at].is_text() || std::ranges::contains(style_.null_values, text)) continue;
      const Kind kind = fields_[at].type.kind;
      if (is_number(kind) || kind == Kind::unknown) survey_number(columns_[at], text);
      if (is_point_in_time(kind) || kind == Kind::unknown) survey_date(columns_[at], text);
    }
  }
}

void Conventions::survey_number(Column& column, std::string_view text) const {
  if (!text.contains('.') && !text.contains(',')) return;
  const auto with_point = standard_number(text, '.');
  const auto with_comma = standard_number(text, ',');
  if (with_point && with_comma) {
    column.numbers.two_way.add(text, record_.line);
    (text.contains(',') ? column.has_two_way_comma : column.has_two_way_point) = true;
    column.has_two_way_fraction |= !is_whole(*with_point) || !is_whole(*with_comma);
  } else if (with_point || with_comma) {
    column.numbers.one_way.at(with_point ? point : comma).add(text, record_.line);
  }
}

void Conventions::survey_date(Column& column, std::string_view text) const {
  if (text.size() < 8 || is_digits(text.substr(0, 3))) return;  // Most start with their year.
  const auto date = scan_date(text);
  if (!date || !date->has_open_order || date->has_short_year || date->day == date->month) return;
  const bool day_first = date->in_order(DayOrder::day_first).has_value();
  const bool month_first = date->in_order(DayOrder::month_first).has_value();
  if (day_first && month_first) {
    column.dates.two_way.add(text, record_.line);
  } else if (day_first || month_first) {
    column.dates.one_way.at(day_first ? 0 : 1).add(text, record_.line);
  }
}

void Conventions::refuse(std::size_t column, const Evidence& evidence,
                         const std::array<std::string_view, 2>& ways, std::string hint) const {
  Names clues;
  const auto add = [&](const Evidence::Cells& cells, const std::string& meaning) {
    if (cells.count == 0) return;
    const auto more = cells.count > 1 ? fmt(" (and {} more)", with_commas(cells.count - 1)) : "";
    clues.push_back(fmt("{} on line {}{} {}", quote_value(cells.text, Kind::string), cells.line,
                        more, meaning));
  };
  const auto& [first, second] = evidence.one_way;
  const auto* doubt = first.count == 0 || second.count == 0 ? ", but may be a typo" : "";
  add(evidence.two_way, fmt("could have {} or {}", ways[0], ways[1]));
  add(first, fmt("has {}{}", ways[0], doubt));
  add(second, fmt("has {}{}", ways[1], doubt));
  refuse_file(
      file_, evidence.two_way.count > 0 ? evidence.two_way.line : std::max(first.line, second.line),
      fmt("has a column `{}` that reads two ways: {}", fields_[column].name, join(clues, "; ")),
      std::move(hint), code::ambiguous_column);
}

}  // namespace pactline
