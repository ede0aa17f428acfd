#include "files/cell_reader.hpp"

#include <algorithm>

#include "pactline/core/array.hpp"
#include "pactline/core/format.hpp"
#include "types/calendar.hpp"
#include "types/written_numbers.hpp"

namespace pactline::core {
namespace {

using Form = RawCell::Form;
using Result = CellReader::Result;

/// Beside those that SQL knows, what spreadsheets and people write in other languages.
Result read_boolean(std::string_view text, std::string& scratch) {
  static const Names yes{"1.0", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar",
                         "ja",  "oui",  "sí",   "sì",        "si",         "sim"};
  static const Names no{"0.0",  "falsch", "faux", "falso", "onwaar",
                        "nein", "nee",    "nej",  "non",   "não"};
  auto value = parse(text, Kind::boolean, Reading::exact, scratch);
  if (value) return value;
  if (std::ranges::contains(yes, fold(text))) return true;
  return std::ranges::contains(no, fold(text)) ? false : value;
}

constexpr auto too_fine = "has digits past microseconds, which would be lost";

bool is_finer_than_micros(std::string_view text) {
  const auto point = text.find('.', text.find(':'));
  return point != std::string_view::npos && text.size() > point + 7 &&
         is_digits(text.substr(point + 1, 7));
}

Result read_time(std::string_view text) {
  const auto written = scan_time(text);
  if (!written)
    return std::unexpected(is_finer_than_micros(text) ? too_fine : "is not a time like 13:00:00");
  if (written->offset) return std::unexpected("has a time zone, which a time would lose");
  return written->time;
}

/// Parquet's dates and times reach further than those of any contract.
Result check_range(const Cell& value, Kind kind) {
  if (!is_point_in_time(kind) && kind != Kind::time) return value;
  const auto count = std::get<std::int64_t>(value);
  if (kind == Kind::time)
    return day_of(count) == 0 ? Result(value) : std::unexpected("is not a time of day");
  if (is_valid_day(kind == Kind::date ? count : day_of(count))) return value;
  return std::unexpected("is outside the years 1 to 9999");
}

/// A spreadsheet shortens a long id to `1.23457E+15`, and its other digits are gone.
bool may_be_shortened(const Numeral& numeral) {
  return numeral.exponent > 0 && std::ssize(numeral.digits) + numeral.exponent >= 12;
}

/// A float's own shortest digits may end in zeros that are not exact.
bool is_rounded_integer(std::string_view text, double number) {
  const auto whole = text.size() > 15 ? parse_value(text, Kind::integer) : Value{};
  if (!whole || is_null(*whole) || text.ends_with('0')) return false;
  return static_cast<Int128>(number) != std::get<std::int64_t>(*whole);
}

std::string why_no_date(std::string_view text, Kind kind,
                        const std::optional<DatePattern>& pattern) {
  if (is_finer_than_micros(text)) return too_fine;
  if (pattern) return fmt("is not {} like `date_format: {}`", describe(kind), pattern->text());
  if (const auto whole = text.substr(0, text.find_first_of(".,"));
      whole.size() == 5 && is_digits(whole))
    return "looks like a spreadsheet's number for a date: format the column as dates, and save it "
           "again";
  const auto last_word = text.rfind(' ');
  const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
  if (last_word != std::string_view::npos && text.size() - last_word > 3 && text.contains(':') &&
      std::ranges::all_of(text.substr(last_word + 1), is_capital))
    return "has the short name of a time zone, which may mean several: write an offset like +01:00";
  return parse_value(text, kind).error_or("is not " + describe(kind));
}

}  // namespace

CellReader::CellReader(FileInput& input, const Contract& contract)
    : style_(input.asset.style),
      columns_(contract.columns),
      conventions_(input, contract.fields(), [&] { return open_records(input, contract); }) {}

bool CellReader::is_null(const RawCell& cell, Kind kind) const {
  if (!cell.is_text()) return cell.form == Form::null;
  const auto text = kind == Kind::string ? cell.text : strip_padding(cell.text);
  const bool can_be_empty =
      cell.form == Form::quoted && (kind == Kind::string || kind == Kind::binary);
  return (text.empty() && !can_be_empty) || std::ranges::contains(style_.null_values, text);
}

Result CellReader::read(const RawCell& cell, const Type& type, std::size_t column) {
  const Kind kind = type.kind;
  if (is_null(cell, kind)) return Null{};
  if (cell.is_text()) return read_text(cell.text, type, column);
  if (cell.form == Form::typed) return check_range(*cell.value, kind);
  if (cell.form == Form::refused)
    return std::unexpected(std::string(std::get<std::string_view>(*cell.value)));
  if (cell.form == Form::number && is_number(kind)) return read_standard_number(cell.text, type);
  const bool fits = cell.form == Form::nested
                        ? kind == Kind::json || (kind == Kind::array && cell.text.starts_with('['))
                        : kind == Kind::boolean;
  if (fits) return read_text(cell.text, type, column);
  const auto* given = cell.form == Form::number    ? "a number"
                      : cell.form == Form::boolean ? "a boolean"
                      : cell.text.starts_with('[') ? "an array"
                                                   : "an object";
  return std::unexpected(fmt("is {}, and not {}", given, describe(type)));
}

Result CellReader::read_text(std::string_view text, const Type& type, std::size_t column) {
  const Kind kind = type.kind;
  if (kind == Kind::string || kind == Kind::json)
    return parse(text, type, Reading::exact, scratch_);
  text = strip_padding(text);
  if (is_number(kind)) return read_number(text, type, column);
  if (is_point_in_time(kind)) return read_point_in_time(text, kind, column);
  if (kind == Kind::boolean) return read_boolean(text, scratch_);
  if (kind == Kind::time) return read_time(text);
  if (kind == Kind::array) return read_array(text, type.element(), column);
  if (kind == Kind::uuid && text.starts_with('{') && text.ends_with('}'))  // As Windows writes one.
    text = text.substr(1, text.size() - 2);
  return parse(text, type, Reading::exact, scratch_);
}

Result CellReader::read_number(std::string_view text, const Type& type, std::size_t column) {
  const bool may_be_standard = style_.decimal_separator != ',' || !text.contains('.');
  if (may_be_standard && !may_have_thousands_point(text) && !text.contains(',')) {
    if (auto value = parse(text, type, Reading::exact, scratch_)) return value;
  }
  const auto with_point = standard_number(text, '.');
  const auto with_comma = standard_number(text, ',');
  if (!with_point && !with_comma) {
    if (has_unit(text))
      return std::unexpected("has a unit or a currency sign, which a number would lose");
    if (text.contains("\xEF\xBC"))
      return std::unexpected("has full-width characters: type it in plain digits");
    return parse(text, type, Reading::exact, scratch_);
  }
  const bool is_standard = !text.contains(',');
  const bool needs_no_survey =
      with_point == with_comma || (may_be_standard && is_standard && !with_comma);
  const bool has_points = needs_no_survey || (is_standard && with_point
                                                  ? conventions_.has_decimal_points(column)
                                                  : conventions_.decimal_separator(column) == '.');
  if (const auto& number = has_points ? with_point : with_comma)
    return read_standard_number(*number, type);
  return std::unexpected(
      fmt("is not a number with a decimal {}, as {}", has_points ? "point" : "comma",
          style_.decimal_separator ? "`decimal_separator` says"
                                   : "others in its column are; see `decimal_separator`"));
}

Result CellReader::read_standard_number(std::string_view text, const Type& type) {
  auto value = parse(text, type, Reading::exact, scratch_);
  if (value && type.kind == Kind::floating && is_rounded_integer(text, std::get<double>(*value)))
    return std::unexpected("has more digits than a float keeps");
  if (value || type.kind != Kind::integer || text.find_first_of("eE") == std::string_view::npos)
    return value;
  const auto numeral = parse_numeral(text);
  if (numeral && may_be_shortened(*numeral))
    return std::unexpected("may have lost digits to its exponent: save the number in full");
  const auto number = numeral ? to_decimal(*numeral, 0, Rounding::exact) : std::nullopt;
  return number ? parse(to_string(*number), type, Reading::exact, scratch_) : value;
}

// Elements are in the standard forms, since a column's conventions are found from whole cells.
Result CellReader::read_array(std::string_view text, const Type& element, std::size_t column) {
  const auto read_element = [&](std::string_view written) -> Result {
    if (element.kind == Kind::floating) return read_standard_number(written, element);
    const auto time = element.kind == Kind::timestamptz ? parse_date_time(written) : std::nullopt;
    return time ? in_own_zone(*time, element.kind, column)
                : parse(written, element, Reading::exact, scratch_);
  };
  return parse_array(text, element.kind,
                     [&](std::string_view written) { return read_element(written).transform(own); })
      .transform([&](std::string array) -> Cell { return scratch_ = std::move(array); });
}

Result CellReader::read_point_in_time(std::string_view text, Kind kind, std::size_t column) {
  return read_date(text, kind, column).and_then([&](DateTime read) {
    return in_own_zone(read, kind, column);
  });
}

Result CellReader::in_own_zone(DateTime read, Kind kind, std::size_t column) const {
  if (kind == Kind::timestamptz && !read.offset) {
    const auto& zone = style_.timezone.empty() ? columns_[column].timezone : style_.timezone;
    if (zone.empty()) return std::unexpected("has no time zone: set `timezone` on the asset");
    const auto instant = only_instant(read.local(), zone);
    if (!instant) return std::unexpected(instant.error());
    read.offset = read.local() - *instant;
  }
  return fit_date_time(read, kind, Reading::exact);
}

std::expected<DateTime, std::string> CellReader::read_date(std::string_view text, Kind kind,
                                                           std::size_t column) {
  const auto& pattern = style_.date_format ? style_.date_format : columns_[column].date_format;
  auto written = pattern ? pattern->scan(text) : std::nullopt;
  if (!written && (!pattern || !pattern->contradicts_iso())) {
    if (const auto iso = parse_date_time(text)) return *iso;
    written = scan_date(text);
  }
  if (!written) return std::unexpected(why_no_date(text, kind, pattern));
  if (written->has_short_year && !(pattern && pattern->has_short_year() && pattern->order()))
    return std::unexpected(pattern
                               ? why_no_date(text, kind, pattern)
                               : "has a year of two digits: set `date_format`, as in `DD/MM/YY`");
  auto order = pattern.and_then(&DatePattern::order);
  if (!order)
    order = written->has_open_order ? conventions_.day_order(column) : DayOrder::day_first;
  if (const auto date = written->in_order(*order)) return *date;
  if (!written->has_open_order) return std::unexpected("is not a day of the calendar");
  return std::unexpected(
      fmt("is not a day of the calendar with the {} first, as {}",
          order == DayOrder::day_first ? "day" : "month",
          pattern ? "`date_format` says" : "its column has it; see `date_format`"));
}

}  // namespace pactline::core
