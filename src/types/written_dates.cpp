#include "types/written_dates.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "pactline/core/format.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core {
namespace {

// In English, German, French, Spanish, Italian, Dutch and Portuguese.
constexpr std::array<std::string_view, 12> month_names{
    " january januar jänner janvier enero gennaio januari janeiro",
    " february februar février febrero febbraio februari fevereiro",
    " march märz mrz mars marzo maart mrt março",
    " april avril abril aprile",
    " may mai mayo maggio mei maio",
    " june juni juin junio giugno junho",
    " july juli juillet julio luglio julho",
    " august août agosto augustus",
    " september septembre septiembre settembre setembro",
    " october oktober octobre octubre ottobre outubro",
    " november novembre noviembre novembro",
    " december dezember décembre diciembre dicembre dezembro"};
constexpr std::string_view weekday_names =
    " monday tuesday wednesday thursday friday saturday sunday";

bool starts_one_of(std::string_view names, const std::string& word) {
  return count_code_points(word) >= 3 && names.contains(" " + word);
}

/// Zero unless it is the start of just one month's name.
int month_named(const std::string& word) {
  const auto starts = [&](std::string_view names) { return starts_one_of(names, word); };
  if (std::ranges::count_if(month_names, starts) != 1) return 0;
  return static_cast<int>(std::ranges::find_if(month_names, starts) - month_names.begin()) + 1;
}

/// Reads the parts of a date. After one mistake it stays failed.
class DateScanner {
 public:
  explicit DateScanner(std::string_view text) : rest_(text) {}

  void common_date() {
    weekday();
    if (at_word()) {
      month_name();
      separator();
      day();
      separator();
      return year();
    }
    const auto width = digits_ahead();
    width == 8 ? compact_date() : width == 4 ? year_first() : year_last();
  }

  void time_after_date() {
    if (at_end()) return;
    if (!accept("T") && !accept("t")) {
      const bool has_comma = accept(",");
      require(spaces() || has_comma);
      accept("at ");
    }
    time(true);
  }

  /// Alone, `13.30` could be a number of hours.
  void time(bool allows_points) {
    const bool is_compact = allows_points && digits_ahead() == 6;
    const auto next_part = [&] {
      return is_compact || accept(":") || (allows_points && accept("."));
    };
    add(number(1, 2, 23), micros_per_hour);
    const bool has_minutes = next_part();
    if (has_minutes) add(number(2, 2, 59), micros_per_minute);
    if (has_minutes && next_part()) seconds();
    spaces();
    require(half_of_day() || has_minutes);
    if (!at_end()) zone();
  }

  void directive(char letter) {
    switch (letter) {
      case 'Y': found_.year = number(4, 4, 9999); break;
      case 'y': found_.year = 1969 + (number(2, 2, 99) + 31) % 100; break;  // As POSIX has it.
      case 'm': found_.month = number(1, 2, 12); break;
      case 'b': found_.month = month_named(word()); break;
      case 'd': found_.day = number(1, 2, 31); break;
      case 'a': require(!word().empty()); break;
      case 'H': add(number(1, 2, 23), micros_per_hour); break;
      case 'M': add(number(2, 2, 59), micros_per_minute); break;
      case 'S': add(number(2, 2, 59), micros_per_second); break;
      case 'f': fraction(); break;
      case 'p': require(half_of_day()); break;
      default: zone();
    }
  }

  void require_full_widths() { require(digits_ahead() % 2 == 0); }
  void literal(char c) { require(c == ' ' ? spaces() : accept({&c, 1})); }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] std::optional<WrittenDate> result() const {
    return !failed_ && at_end() ? std::optional(found_) : std::nullopt;
  }

 private:
  void compact_date() {
    found_.year = number(4, 4, 2999);
    found_.month = number(2, 2, 12);
    found_.day = number(2, 2, 31);
    require(found_.year >= 1900);  // Or else it may be a day and a month.
  }

  void year_first() {
    year();
    separator();
    at_word() ? month_name() : directive('m');
    separator();
    day();
    if (!accept("日")) accept(".");
  }

  void year_last() {
    day();
    separator();
    found_.has_open_order = !at_word();
    if (found_.has_open_order) {
      found_.month = number(1, 2, 31);
    } else {
      month_name();
    }
    separator();
    year();
  }

  void year() {
    found_.has_short_year = digits_ahead() == 2;
    directive(found_.has_short_year ? 'y' : 'Y');
  }

  void day() {
    directive('d');
    std::ignore = accept("st") || accept("nd") || accept("rd") || accept("th") || accept("er");
  }

  void month_name() {
    directive('b');
    require(found_.month != 0);
  }

  void weekday() {
    const auto before = rest_;
    if (at_word() && starts_one_of(weekday_names, word())) return separator();
    rest_ = before;
  }

  void separator() {
    const bool has_mark =
        accept("-") || accept("/") || accept(".") || accept(",") || accept("年") || accept("月");
    const bool has_spaces = spaces();
    require(has_mark || has_spaces);
    if (has_spaces) accept("de ");
  }

  void seconds() {
    directive('S');
    if (accept(".") || accept(",")) fraction();
  }

  // Past microseconds, only zeros lose nothing.
  void fraction() {
    require(digits_ahead() > 0);
    for (auto unit = micros_per_second / 10; !at_end() && is_digit(rest_.front()); unit /= 10)
      add(number(1, 1, unit > 0 ? 9 : 0), unit);
  }

  bool half_of_day() {
    const bool is_morning = accept_any({"AM", "am", "a.m.", "a. m."});
    if (!is_morning && !accept_any({"PM", "pm", "p.m.", "p. m."})) return false;
    require(found_.time >= micros_per_hour && found_.time < 13 * micros_per_hour);
    found_.time = found_.time % (12 * micros_per_hour) + (is_morning ? 0 : 12 * micros_per_hour);
    return true;
  }

  // Other abbreviations have several meanings: `IST`, `CST`.
  void zone() {
    spaces();
    found_.offset = 0;
    if (accept_any({"Z", "z", "UTC", "GMT"}) && at_end()) return;
    const bool is_west = accept("-") || accept("\u2212");
    require(is_west || accept("+"));
    require(digits_ahead() != 3);
    std::int64_t minutes = number(1, 2, 15) * 60L;
    if (accept(":") || digits_ahead() > 0) minutes += number(2, 2, 59);
    found_.offset = (is_west ? -minutes : minutes) * micros_per_minute;
    if (spaces()) require(word().size() >= 3 && digits_ahead() == 0);  // Go adds the short name.
  }

  int number(std::size_t least_width, std::size_t most_width, int largest) {
    int value = 0;
    std::size_t width = 0;
    for (; width < most_width && width < rest_.size() && is_digit(rest_[width]); ++width)
      value = value * 10 + (rest_[width] - '0');
    rest_.remove_prefix(width);
    require(width >= least_width && value <= largest);
    return value;
  }

  /// In lower case.
  std::string word() {
    const auto start = rest_;
    while (at_word()) rest_.remove_prefix(rest_.front() == latin_lead ? 2 : 1);
    return fold(start.substr(0, start.size() - rest_.size()));
  }

  bool spaces() {
    const auto before = rest_.size();
    while (accept_any({" ", "\u00A0", "\u202F"})) {
    }
    return rest_.size() < before;
  }

  bool accept(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }
  bool accept_any(std::initializer_list<std::string_view> texts) {
    return std::ranges::any_of(texts, [&](std::string_view text) { return accept(text); });
  }

  [[nodiscard]] bool at_word() const {
    return !at_end() && (std::isalpha(static_cast<unsigned char>(rest_.front())) != 0 ||
                         (rest_.front() == latin_lead && rest_.size() > 1));
  }
  [[nodiscard]] std::size_t digits_ahead() const {
    return std::ranges::find_if_not(rest_, is_digit) - rest_.begin();
  }
  void add(int count, std::int64_t unit) { found_.time += count * unit; }
  void require(bool condition) { failed_ |= !condition; }

  static constexpr char latin_lead = '\xC3';  // The first byte of `é` and its like.

  std::string_view rest_;
  WrittenDate found_;
  bool failed_ = false;
};

/// `DD/MM/YYYY` as `%d/%m/%Y`. After an hour, `MM` means minutes.
std::string as_directives(std::string_view pattern) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 23> words{
      {{"yyyy", "%Y"}, {"yy", "%y"},   {"month", "%b"}, {"mon", "%b"}, {"mmmm", "%b"},
       {"mmm", "%b"},  {"mm", "%m"},   {"mi", "%M"},    {"m", "%m"},   {"dd", "%d"},
       {"d", "%d"},    {"hh24", "%H"}, {"hh12", "%H"},  {"hh", "%H"},  {"h", "%H"},
       {"sss", "%f"},  {"ss", "%S"},   {"am/pm", "%p"}, {"am", "%p"},  {"pm", "%p"},
       {"a", "%p"},    {"tz", "%z"},   {"gmt", "%z"}}};
  std::string directives;
  while (!pattern.empty()) {
    const auto* word = std::ranges::find_if(words, [&](const auto& known) {
      return same_name(pattern.substr(0, known.first.size()), known.first);
    });
    if (word == words.end()) {
      directives += pattern.front();
      pattern.remove_prefix(1);
      continue;
    }
    const bool means_minutes =
        word->second == "%m" && directives.contains("%H") && !directives.contains("%M");
    directives += means_minutes ? "%M" : word->second;
    pattern.remove_prefix(word->first.size());
  }
  return directives;
}

/// A zone that is spelt out after the time, like the `Z` of ISO's, must not pass for plain text.
void read_spelt_zone(std::string& directives) {
  static const RE2 zone(R"((%[HMSfp]) *(?:[A-Z]{3,}|[Zz]|[+-]\d)[^%]*)");
  RE2::Replace(&directives, zone, R"(\1%z)");
}

std::string without_synonyms(std::string_view pattern) {
  auto directives = replace_all(pattern, "%-", "%");
  for (const auto& [synonym, meaning] : {std::pair{"%F", "%Y-%m-%d"},
                                         {"%D", "%m/%d/%y"},
                                         {"%T", "%H:%M:%S"},
                                         {"%R", "%H:%M"},
                                         {"%e", "%d"},
                                         {"%B", "%b"},
                                         {"%A", "%a"},
                                         {"%I", "%H"},
                                         {"%Z", "%z"}})
    directives = replace_all(directives, synonym, meaning);
  return directives;
}

}  // namespace

std::optional<DateTime> WrittenDate::in_order(DayOrder order) const {
  const bool is_swapped = has_open_order && order == DayOrder::month_first;
  const auto date =
      std::chrono::year(year) / (is_swapped ? day : month) / (is_swapped ? month : day);
  if (!date.ok() || year < 1) return std::nullopt;
  return DateTime{std::chrono::sys_days(date).time_since_epoch().count(), time, offset};
}

std::optional<WrittenDate> scan_date(std::string_view text) {
  DateScanner scanner(text);
  scanner.common_date();
  scanner.time_after_date();
  return scanner.result();
}

std::optional<WrittenDate> scan_time(std::string_view text) {
  DateScanner scanner(text);
  scanner.time(false);
  return scanner.result();
}

std::expected<DatePattern, std::string> DatePattern::parse(std::string_view text) {
  DatePattern pattern;
  pattern.text_ = text;
  pattern.directives_ = text.contains('%')
                            ? without_synonyms(text)
                            : as_directives(replace_all(replace_all(text, "'", ""), "\"", ""));
  read_spelt_zone(pattern.directives_);
  const auto parts = split(pattern.directives_, "%");
  std::string seen;
  for (const auto part : std::span(parts).subspan(1)) {
    const auto letter = take_code_points(part, 1);
    if (letter.empty() || !std::string_view("YymbdaHMSfpz").contains(letter))
      return std::unexpected(fmt("has `%{}`, which is not a part of a date", letter));
    if (seen.contains(letter)) return std::unexpected("has one part twice");
    seen += letter;
    if (std::string_view("Yymbd").contains(letter))
      pattern.fields_ += letter == "b" ? "m" : fold(letter);
  }
  if (!std::ranges::is_permutation(pattern.fields_, std::string_view("dmy")))
    return std::unexpected("needs a day, a month and a year, each once");
  if (seen.contains('p') && seen.find('p') < seen.find('H'))
    return std::unexpected("needs an hour before AM or PM");
  return pattern;
}

std::optional<WrittenDate> DatePattern::scan(std::string_view text) const {
  DateScanner scanner(text);
  const auto hour = directives_.find("%H");
  const auto date_end = directives_.find_last_of("Yymbd") + 1;
  for (std::size_t at = 0; at < directives_.size(); ++at) {
    if (at == date_end && hour >= date_end && scanner.at_end()) break;
    // Where fields touch, only their widths part them.
    if (directives_[at] == '%' && at + 2 < directives_.size() && directives_[at + 2] == '%' &&
        std::string_view("Yymd").contains(directives_[at + 3]) && directives_[at + 1] != 'b' &&
        !directives_.contains("%S%f"))
      scanner.require_full_widths();
    directives_[at] == '%' ? scanner.directive(directives_[++at])
                           : scanner.literal(directives_[at]);
  }
  if (hour == std::string::npos) scanner.time_after_date();
  return scanner.result();
}

std::optional<DayOrder> DatePattern::order() const {
  if (fields_ == "dmy") return DayOrder::day_first;
  return fields_ == "mdy" ? std::optional(DayOrder::month_first) : std::nullopt;
}

}  // namespace pactline::core
