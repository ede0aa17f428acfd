#include "files/header_guess.hpp"

#include <re2/re2.h>

#include <map>
#include <set>

#include "pactline/core/format.hpp"
#include "types/written_numbers.hpp"

namespace pactline::core {
namespace {

using Candidates = std::span<const HeaderCandidate>;

/// What a cell looks like. Only a word is a likely name for a column.
enum class Look { blank, word, year, number, date, time, boolean, identifier };

Look look_of(const std::string& cell) {
  static const RE2 blank(R"((?i)|na|n/a|#n/a|null|none|-|\\n)");
  static const RE2 year(R"((1[89]|2[01])\d\d)");
  static const RE2 identifier(
      R"((?i)\S+@\S+\.\S+|https?://\S+|[[:xdigit:]]{8}(-[[:xdigit:]]+){4})");
  static const RE2 amount(R"([-+(]?(\p{Sc} ?-?\d[\d.,]*|\d[\d.,]* ?[\p{Sc}%])\)?)");
  static const RE2 time(R"((?i)\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?)");
  static const RE2 boolean("(?i)true|false");
  if (RE2::FullMatch(cell, blank)) return Look::blank;
  if (RE2::FullMatch(cell, year)) return Look::year;
  if (standard_number(cell, '.') || standard_number(cell, ',')) return Look::number;
  if (RE2::FullMatch(cell, amount)) return Look::number;
  if (scan_date(cell)) return Look::date;
  if (RE2::FullMatch(cell, time)) return Look::time;
  if (RE2::FullMatch(cell, boolean)) return Look::boolean;
  return RE2::FullMatch(cell, identifier) ? Look::identifier : Look::word;
}

bool is_value(Look look) { return look > Look::word; }

bool has_values(const HeaderCandidate& row) {
  return std::ranges::any_of(row.cells, is_value, look_of);
}

std::size_t filled_cells(const HeaderCandidate& row) {
  return row.cells.size() - std::ranges::count(row.cells, "");
}

/// The looks of the cells under one cell of the first row, but for blanks and repeats of that row.
std::set<Look> looks_below(Candidates rows, std::size_t column) {
  std::set<Look> looks;
  for (const auto& row : rows.subspan(1)) {
    if (column < row.cells.size() && row.cells != rows.front().cells)
      looks.insert(look_of(row.cells[column]));
  }
  looks.erase(Look::blank);
  return looks;
}

/// How many columns have a word in the first row, and only values below it.
std::size_t count_headed_columns(Candidates rows) {
  std::size_t count = 0;
  for (std::size_t at = 0; at < rows.front().cells.size(); ++at) {
    const auto looks = looks_below(rows, at);
    if (look_of(rows.front().cells[at]) == Look::word && !looks.empty() &&
        !looks.contains(Look::word))
      ++count;
  }
  return count;
}

/// A cell of the first row that looks like those below it. Years and dates can name columns of
/// other numbers, and any value can beside columns that are plainly named.
const std::string* find_data_cell(Candidates rows) {
  const auto& cells = rows.front().cells;
  const bool names_others = count_headed_columns(rows) > 0;
  for (std::size_t at = 0; at < cells.size() && !names_others; ++at) {
    const auto look = look_of(cells[at]);
    const auto looks = looks_below(rows, at);
    const bool is_alike =
        looks.contains(look) || (look == Look::number && !looks.contains(Look::word));
    if (is_value(look) && is_alike) return &cells[at];
  }
  return nullptr;
}

/// Whether the first of three rows is a title, though it is as wide as the table: the second has
/// only names, the third has values, and the first has values or fewer cells.
bool is_title(Candidates rows) {
  const bool names_follow =
      !has_values(rows[1]) && has_values(rows[2]) && rows[1].named_width() >= rows[0].named_width();
  return names_follow && (has_values(rows[0]) || rows[0].named_width() < rows[1].named_width());
}

/// The rows of a file under one delimiter, and which of them its shape makes the header.
struct Shape {
  std::vector<HeaderCandidate> rows;
  std::size_t header = 0;
  std::int64_t support = 0;  // From the header on, the rows that are as wide.

  [[nodiscard]] Candidates from(std::size_t row) const { return Candidates(rows).subspan(row); }
};

std::size_t usual_width(Candidates rows) {
  std::map<std::size_t, std::int64_t> widths;
  for (const auto& row : rows) ++widths[row.named_width()];
  std::size_t usual = 0;
  for (const auto& [width, count] : widths) {
    if (usual == 0 || count >= widths.at(usual)) usual = width;
  }
  return usual;
}

/// A title is narrower than the table, or mostly empty.
Shape shape_of(std::vector<HeaderCandidate> rows, bool starts_at_header) {
  const auto usual = usual_width(rows);
  const auto spans_table = [&](const HeaderCandidate& row) {
    const auto filled = filled_cells(row);
    const bool ends_unnamed = row.cells.size() >= usual && filled > 1 && 2 * filled > usual;
    return starts_at_header || ends_unnamed ||
           (row.named_width() >= usual && 2 * filled >= row.named_width());
  };
  auto header = std::ranges::find_if(rows, spans_table);
  while (!starts_at_header && rows.end() - header > 2 && is_title({header, 3})) ++header;
  if (header == rows.end() || header->named_width() < 2) return {};
  // Under a name, these are the numbers of one column, with decimal commas.
  const auto is_number = [](Look look) { return look == Look::number || look == Look::year; };
  if (header != rows.begin() && rows.front().named_width() == 1 && header->cells.size() == 2 &&
      std::ranges::all_of(header->cells, is_number, look_of))
    return {};
  const auto support = std::count_if(header, rows.end(), [&](const HeaderCandidate& row) {
    return row.cells.size() >= header->named_width() && row.named_width() <= header->cells.size();
  });
  const std::size_t position = header - rows.begin();
  return {std::move(rows), position, support};
}

Shape best_shape(const FileInput& input) {
  constexpr std::size_t sample_rows = 4 * most_title_rows;
  Shape best;
  Shape lone;  // As a file of one column.
  for (const char delimiter : delimiters_of(input)) {
    std::vector<HeaderCandidate> rows;
    each_candidate(input, delimiter, [&](HeaderCandidate row) {
      rows.push_back(std::move(row));
      return rows.size() < sample_rows;
    });
    require_text(rows.empty() ? HeaderCandidate{} : rows.front(), input);
    const auto whole_rows = std::ranges::count(rows, 1, &HeaderCandidate::named_width);
    if (whole_rows > lone.support && rows.front().named_width() == 1) lone = {rows, 0, whole_rows};
    auto shape = shape_of(std::move(rows), input.asset.header_line > 0);
    // Commas also occur in names and numbers, so they lose a tie.
    const bool wins_tie = best.support > 0 && best.rows.front().delimiter == ',';
    if (shape.support > best.support || (shape.support == best.support && wins_tie))
      best = std::move(shape);
  }
  return best.support > 0 ? best : lone;
}

/// A later row of distinct names that heads columns of values, as the table after a preamble does.
std::optional<std::size_t> find_later_header(const Shape& shape) {
  constexpr std::size_t enough_rows = 4;
  const auto& first = shape.rows[shape.header];
  for (auto at = shape.header + 1; at + 1 < shape.rows.size() && at <= most_title_rows; ++at) {
    const auto& row = shape.rows[at];
    const auto is_word = [](Look look) { return look == Look::word; };
    const auto names = std::span(row.cells).first(row.named_width());
    if (names.size() < 2 || row.cells == first.cells ||
        !std::ranges::all_of(names, is_word, look_of) ||
        std::set(names.begin(), names.end()).size() < names.size())
      continue;
    const auto headed = count_headed_columns(shape.from(at));
    if (headed > 1 || (headed == 1 && (row.follows_gap || shape.from(at).size() >= enough_rows)))
      return at;
  }
  return std::nullopt;
}

/// An earlier row that could be a header, whose table has some wider rows.
std::optional<std::size_t> find_earlier_header(const Shape& shape) {
  const auto below = shape.from(shape.header);
  const bool is_plain = !has_values(below.front()) && count_headed_columns(below) > 0;
  if (shape.header == 0 || below.front().follows_gap || is_plain) return std::nullopt;
  for (std::size_t at = 0; at < shape.header; ++at) {
    if (filled_cells(shape.rows[at]) > 1 && !has_values(shape.rows[at])) return at;
  }
  return std::nullopt;
}

[[noreturn]] void ask_which(const HeaderCandidate& one, const HeaderCandidate& other,
                            const FileInput& input) {
  refuse_file(
      input.file.name, one.line,
      fmt("could have its column names on line {} or on line {}", one.line, other.line),
      fmt("say which, as in `--header-line {0}`, or `header_line: {0}` on the asset", one.line),
      code::ambiguous_column);
}

void settle_doubts(Shape& shape, const FileInput& input) {
  if (const auto earlier = find_earlier_header(shape))
    ask_which(shape.rows[*earlier], shape.rows[shape.header], input);
  if (const auto later = find_later_header(shape)) {
    const auto preamble = shape.from(shape.header).first(*later - shape.header);
    const bool is_clear = shape.rows[*later].follows_gap &&
                          count_headed_columns(shape.from(*later)) > 1 &&
                          count_headed_columns(preamble) == 0;
    if (!is_clear) ask_which(shape.rows[shape.header], shape.rows[*later], input);
    shape.header = *later;
  }
  if (const auto* cell = find_data_cell(shape.from(shape.header))) {
    const auto& row = shape.rows[shape.header];
    if (shape.header > 0 && shape.rows[shape.header - 1].named_width() >= row.named_width())
      ask_which(shape.rows[shape.header - 1], row, input);
    const auto line = row.line;
    refuse_file(
        input.file.name, line,
        fmt("has no row of column names, unless {} is one", quote_value(*cell, Kind::string)),
        fmt("add such a row at the top, or if this is it, give `--header-line {0}`, or "
            "`header_line: {0}` on the asset",
            line),
        code::ambiguous_column);
  }
}

}  // namespace

CsvHeader guess_header(const FileInput& input) {
  auto shape = best_shape(input);
  if (shape.rows.empty())
    refuse_file(input.file.name, 1, "has no row of column names", "add one at the top");
  if (input.asset.header_line == 0) settle_doubts(shape, input);
  require_text(shape.rows[shape.header], input);
  return header_from(shape.rows[shape.header], input);
}

}  // namespace pactline::core
