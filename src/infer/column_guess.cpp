#include "infer/column_guess.hpp"

#include <algorithm>

#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

using Form = RawCell::Form;

constexpr int usual_precision = 18;
constexpr int most_places = 9;    // Beyond these, it was measured or computed.
constexpr int float_digits = 17;  // That a double can need.

/// As a number it would lose its zeros or its plus, or be too long to be an amount.
bool looks_like_code(std::string_view text) {
  constexpr std::size_t card_digits = 16;
  if (is_digits(text) && text.size() >= card_digits) return true;
  if (text.starts_with('+') && !text.contains('.') && !text.contains(',')) return true;
  if (text.starts_with('-')) text.remove_prefix(1);
  return text.size() > 1 && text[0] == '0' && is_digit(text[1]);
}

/// Money is written in these ways, but so are addresses and room numbers: `10.100.100.200`, `(3)`.
bool is_odd_number(std::string_view text) {
  if (text.contains(',')) return false;
  return std::ranges::count(text, '.') > 1 ||
         (!text.contains('.') && (text.ends_with('-') || text.ends_with(')')));
}

bool is_placeholder(std::string_view text) {
  static const Names usual{"na", "n/a", "#n/a", "null", "none", "-", "\\n"};
  return text.size() <= 4 && std::ranges::contains(usual, fold(text));
}

/// Whether the words are a yes and a no of one language. `NO` and `SI` are also Norway and
/// Slovenia, and a lone `F` or `N` could be any code.
bool are_truth_words(const std::set<std::string>& words) {
  static const std::vector<std::pair<Names, Names>> pairs{
      {{"true", "t"}, {"false", "f"}},
      {{"yes", "y"}, {"no", "n"}},
      {{"on"}, {"off"}},
      {{"wahr"}, {"falsch"}},
      {{"vrai"}, {"faux"}},
      {{"verdadero", "verdadeiro", "vero"}, {"falso"}},
      {{"waar"}, {"onwaar"}},
      {{"ja"}, {"nein", "nee", "nej"}},
      {{"oui"}, {"non"}},
      {{"sí", "sì"}, {"no"}},
      {{"sim"}, {"não"}}};
  const auto count_among = [&](const Names& known) {
    return std::ranges::count_if(known, [&](const auto& word) { return words.contains(word); });
  };
  return count_among({"true", "false"}) == std::ssize(words) ||
         std::ranges::any_of(pairs, [&](const auto& pair) {
           const auto yes = count_among(pair.first);
           const auto no = count_among(pair.second);
           return yes > 0 && no > 0 && yes + no == std::ssize(words);
         });
}

bool has_cents(std::string_view text) {
  const auto mark = text.find_last_of(".,");
  return mark != std::string_view::npos && text.size() - mark == 3;
}

}  // namespace

ColumnGuess::ColumnGuess(Field field, const CellStyle& style, bool is_all_text)
    : field_(std::move(field)),
      is_all_text_(is_all_text),
      has_date_format_(style.date_format),
      is_money_(sounds_like_money(field_.name)),
      is_code_(sounds_like_code(field_.name)) {
  using enum Kind;
  field_.nullable = false;
  if (field_.type.kind != unknown) return;
  kinds_ = {date, timestamp, timestamptz, time, boolean, uuid, integer, decimal, floating};
  if (!style.timezone.empty()) std::erase(kinds_, timestamp);
}

void ColumnGuess::add(const RawCell& cell, CellReader& reader, std::size_t column) {
  if (reader.is_null(cell, field_.type.kind)) {
    field_.nullable = true;
    return;
  }
  ++values_;
  has_json_ |= !cell.is_text();
  const auto text = strip_padding(cell.text);
  if (is_all_text_ && is_placeholder(text)) {
    placeholders_.emplace(text);
    ++placeholder_cells_;
    return;
  }
  all_look_like_dates_ = all_look_like_dates_ && !is_digits(text) && scan_date(text);
  has_fraction_ = has_fraction_ || text.contains('.') || text.contains(',');
  try {
    std::erase_if(kinds_, [&](Kind kind) {
      return !may_be(kind, cell, text) || !is_value(kind, cell, reader, column);
    });
  } catch (const Error& error) {
    if (error.diagnostics.front().code != code::ambiguous_column) throw;
    kinds_.clear();
    doubt_ = "its values read two ways: " + error.diagnostics.front().hint;
  }
}

bool ColumnGuess::may_be(Kind kind, const RawCell& cell, std::string_view text) const {
  const bool is_literal = !cell.is_text();
  if (is_number(kind) && !is_literal &&
      (!is_all_text_ || is_code_ || looks_like_code(text) || (!is_money_ && is_odd_number(text))))
    return false;
  const bool has_exponent = text.find_first_of("eE") != std::string_view::npos;
  switch (kind) {
    case Kind::integer: return !has_exponent && !has_cents(text) && !text.contains(' ');
    case Kind::decimal: return !has_exponent || is_money_;
    case Kind::boolean: return (is_literal || is_all_text_) && !is_digit(text.front());
    case Kind::date: return !text.contains(':') && (has_date_format_ || !is_digits(text));
    case Kind::timestamp:
    case Kind::timestamptz: return has_date_format_ || !is_digits(text);
    case Kind::uuid: return text.contains('-');
    case Kind::floating:
      return has_exponent || std::ranges::count_if(text, is_digit) <= float_digits + 5;
    default: return true;
  }
}

bool ColumnGuess::is_value(Kind kind, const RawCell& cell, CellReader& reader, std::size_t column) {
  auto value =
      reader.read(cell, kind == Kind::decimal ? Type::decimal(max_precision, 20) : kind, column);
  if (!value && kind == Kind::decimal)
    value = reader.read(cell, Type::decimal(max_precision, 4), column);
  if (!value) {
    if (doubt_.empty() && is_point_in_time(kind) && all_look_like_dates_ &&
        scan_date(strip_padding(cell.text))->has_short_year)
      doubt_ = fmt("{} {}", quote_value(cell.text, Kind::string), value.error());
    return false;
  }
  if (kind == Kind::decimal) note_digits(std::get<Decimal>(*value));
  if (kind == Kind::decimal && cell.is_text()) note_places(strip_padding(cell.text));
  if (kind == Kind::boolean) truth_words_.insert(fold(strip_padding(cell.text)));
  return true;
}

void ColumnGuess::note_places(std::string_view text) {
  const auto point = text.find('.');
  if (point == std::string_view::npos || !is_digits(text.substr(0, point)) ||
      !is_digits(text.substr(point + 1)))
    return;
  const auto places = text.size() - point - 1;
  fewest_places_ = std::min(fewest_places_, places);
  if (text.ends_with('0')) most_padded_places_ = std::max(most_padded_places_, places);
}

// Numbers are either all padded with zeros, or none is. So `1.10` beside `1.9` is a section or a
// version, which as a number would be the same as `1.1`.
bool ColumnGuess::may_be_labels() const {
  return !is_money_ && most_padded_places_ > fewest_places_;
}

void ColumnGuess::note_digits(Decimal number) {
  if (number.units == 0) return;
  const int whole = count_digits(number.units) - number.scale;
  const int significant = significant_digits(number);
  whole_digits_ = std::max(whole_digits_, whole);
  scale_ = std::max(scale_, significant - whole);
  significant_digits_ = std::max(significant_digits_, significant);
}

// A column of `12E3` or `555 123 456` may be a code.
bool ColumnGuess::is_credible(Kind kind) const {
  const bool is_number_anyway = (has_json_ || is_money_ || has_fraction_) && !may_be_labels();
  const bool is_measured =
      scale_ > most_places && significant_digits_ <= float_digits && !is_money_;
  switch (kind) {
    case Kind::boolean: return are_truth_words(truth_words_);
    case Kind::integer: return !is_money_ && !may_be_labels();
    case Kind::decimal:
      return is_number_anyway && !is_measured && whole_digits_ + scale_ <= max_precision;
    case Kind::floating: return is_number_anyway && !is_money_;
    default: return true;
  }
}

Type ColumnGuess::best_type() const {
  const auto kind = std::ranges::find_if(kinds_, [&](Kind one) { return is_credible(one); });
  if (kind == kinds_.end()) return has_json_ ? Kind::json : Kind::string;
  if (*kind != Kind::decimal) return *kind;
  const int scale = std::max(scale_, 2);
  return Type::decimal(whole_digits_ + scale <= usual_precision ? usual_precision : max_precision,
                       scale);
}

std::string ColumnGuess::remark_on_text() const {
  if (values_ == 0) return "it has no values, so its type is a guess";
  const auto type = best_type();
  if (may_be_labels() && std::ranges::contains(kinds_, Kind::decimal))
    return "a decimal, if `1.1` and `1.10` would mean the same here";
  if (type.kind == Kind::string || placeholders_.empty() || values_ == placeholder_cells_)
    return doubt_;
  return fmt("{} if the asset has `null_values: [{}]`", to_string(type),
             join(map_to_vector(placeholders_, yaml_text), ", "));
}

DraftColumn ColumnGuess::result() const {
  auto field = field_;
  field.nullable |= values_ == 0;
  if (field.type.kind != Kind::unknown) return {field};
  field.type = values_ > 0 && placeholders_.empty() ? best_type() : Kind::string;
  return {field, field.type.kind == Kind::string ? remark_on_text() : ""};
}

}  // namespace pactline::core
