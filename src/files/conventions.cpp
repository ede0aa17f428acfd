#include "files/conventions.hpp"

#include <algorithm>

#include "pactline/core/format.hpp"

namespace pactline::core {

Conventions::Conventions(const FileInput& input, Fields fields, Opener open)
    : file_(input.file.name),
      style_(input.asset.style),
      fields_(std::move(fields)),
      columns_(fields_.size(), {.separator = style_.decimal_separator}),
      open_(std::move(open)) {
  for (std::size_t at = 0; at < fields_.size(); ++at)
    columns_[at].numbers.is_integer = fields_[at].type.kind == Kind::integer;
}

char Conventions::decimal_separator(std::size_t column) {
  auto& own = columns_[column];
  if (own.separator) return *own.separator;
  survey_until([] { return false; });
  own.separator = own.numbers.separator(context_of(own));
  if (!own.separator) {
    refuse(column, own.numbers, {"a decimal point", "a decimal comma"},
           R"(set `decimal_separator` on the asset, to "." or ",")");
  }
  if (own.separator == ',') own.finding = Convention::decimal_commas;
  if (own.separator == '.' && own.numbers.two_way.count > 0 && !own.numbers.only_way())
    own.finding = Convention::assumed_points;
  return *own.separator;
}

bool Conventions::has_decimal_points(std::size_t column) {
  const auto& own = columns_[column];
  if (!own.separator) survey_until([&] { return own.numbers.is_plain(); });
  return (!own.separator && own.numbers.is_plain()) || decimal_separator(column) == '.';
}

NumberEvidence::Context Conventions::context_of(const Column& column) const {
  NumberEvidence::Context context{.has_semicolons = has_semicolons_};
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    const auto& other = columns_[at];
    const bool holds_numbers = is_number(fields_[at].type.kind) || !other.numbers.has_text;
    if (&other != &column && holds_numbers) other.numbers.inform(context, column.numbers);
  }
  return context;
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
  if (way) own.finding = *way == 0 ? Convention::day_first : Convention::month_first;
  return own.order.emplace(way == 1 ? DayOrder::month_first : DayOrder::day_first);
}

std::vector<std::pair<std::string, Convention>> Conventions::findings() const {
  std::vector<std::pair<std::string, Convention>> found;
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    if (const auto& finding = columns_[at].finding) found.emplace_back(fields_[at].name, *finding);
  }
  return found;
}

void Conventions::survey_until(const std::function<bool()>& knows_enough) {
  while (!is_complete_ && !knows_enough()) {
    if (!records_) records_ = open_();
    has_semicolons_ = records_->suggests_decimal_commas();
    is_complete_ = !records_->next(record_);
    for (std::size_t at = 0; !is_complete_ && !record_.fault && at < fields_.size(); ++at) {
      const auto text = strip_padding(record_.cells[at].text);
      if (!record_.cells[at].is_text() || std::ranges::contains(style_.null_values, text)) continue;
      const Kind kind = fields_[at].type.kind;
      if (is_number(kind) || kind == Kind::unknown) columns_[at].numbers.add(text, record_.line);
      if (is_point_in_time(kind) || kind == Kind::unknown)
        columns_[at].dates.add(text, record_.line);
    }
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

}  // namespace pactline::core
