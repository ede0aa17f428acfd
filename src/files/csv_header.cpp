#include "files/csv_header.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "base/unicode.hpp"
#include "files/column_names.hpp"
#include "pactline/core/format.hpp"
#include "types/written_numbers.hpp"

namespace pactline::core {
namespace {

constexpr std::size_t most_title_rows = 50;

/// A row near the top of a file.
struct Candidate {
  char delimiter = ',';
  std::int64_t line = 0;
  std::int64_t rows_above = 0;
  Names cells;
  const char* past_limit = nullptr;

  [[nodiscard]] std::size_t named_width() const {
    return cells.rend() -
           std::find_if_not(cells.rbegin(), cells.rend(), std::mem_fn(&std::string::empty));
  }
};

std::string delimiters_of(const FileInput& input) {
  if (input.asset.delimiter) return {*input.asset.delimiter};
  return input.format() == FileFormat::tsv ? "\t,;|" : ",;\t|";
}

/// A quote after a space is part of the cell, until spaces are known to follow each delimiter.
std::string name_in(const RawCell& cell) {
  const auto name = strip_padding(cell.text);
  const bool is_enclosed = cell.form == RawCell::Form::bare && name.size() > 2 &&
                           name.starts_with('"') && name.ends_with('"');
  return std::string(is_enclosed ? name.substr(1, name.size() - 2) : name);
}

/// Calls `visit` with each row that is not blank, until it returns false.
void each_candidate(const FileInput& input, char delimiter,
                    const std::function<bool(Candidate)>& visit) {
  CsvSplitter rows(input, {delimiter});
  std::int64_t above = 0;
  for (CsvRow row; rows.next(row);) {
    if (row.is_blank()) continue;
    if (!visit({delimiter, row.line, above++, map_to_vector(row.cells, name_in),
                row.is_past_limit ? row.problem : nullptr}))
      return;
  }
}

void require_text(const Candidate& row, const FileInput& input) {
  const auto& name = input.file.name;
  if (row.line == 0) refuse_file(name, 1, "is empty", "even a file with no rows needs a header");
  require_within_limits({{}, row.line, row.past_limit, row.past_limit != nullptr}, name);
  if (std::ranges::all_of(row.cells, is_text)) return;
  refuse_file(name, row.line,
              "is not text in the encoding " +
                  (input.asset.encoding.empty() ? "UTF-8" : input.asset.encoding),
              "set `encoding` to the one that it was saved in, such as `windows-1252` or `utf-16`; "
              "if it is packed or not CSV, its extension must say so");
}

/// Most encodings make some text of any bytes.
void doubt_encoding(const Candidate& row, std::size_t found, const FileInput& input) {
  const auto& first = row.cells.front();
  const bool is_garbled = first.starts_with("ï»¿") || (found == 0 && !is_ascii(first));
  if (input.asset.encoding.empty() || !is_garbled) return;
  refuse_file(input.file.name, row.line,
              fmt("starts with {} when it is read as {}", quote_value(first, Kind::string),
                  input.asset.encoding),
              "set `encoding` to the one that it was saved in, or remove it for UTF-8");
}

/// People type `a, b, c`. Such a space is no text, if the header and the first row have each one.
void settle_spaces(const FileInput& input, CsvHeader& header) {
  if (input.asset.delimiter || header.names.size() < 2) return;
  CsvSplitter rows(input, {header.dialect.delimiter, true});
  CsvRow row;
  while (rows.next(row) && row.line < header.line) {
  }
  const auto is_trim = [](const RawCell& cell) { return strip(cell.text) == cell.text; };
  if (!row.is_spaced || !std::ranges::all_of(row.cells, is_trim) || row.cells.size() < 2 ||
      row.cells[1].text.empty())
    return;
  auto names = map_to_vector(row.cells, name_in);
  while (rows.next(row) && row.is_blank()) {
  }
  if (!row.is_spaced) return;
  header.dialect.skips_spaces = true;
  header.names = std::move(names);
}

CsvHeader header_from(const Candidate& row, const FileInput& input) {
  CsvHeader header{{row.delimiter}, row.line, row.rows_above, row.cells};
  settle_spaces(input, header);
  header.named_width = Candidate{.cells = header.names}.named_width();
  return header;
}

bool looks_like_number(const std::string& text) {
  return standard_number(text, '.') || standard_number(text, ',');
}

bool has_values(const Candidate& row) {
  return std::ranges::any_of(row.cells, [](const std::string& cell) {
    return looks_like_number(cell) || scan_date(cell);
  });
}

/// Whether the first of three rows is a title, though it is as wide as the table: the second has
/// only names, the third has values, and the first has values or fewer cells.
bool is_title(std::span<const Candidate> rows) {
  const bool names_follow =
      !has_values(rows[1]) && has_values(rows[2]) && rows[1].named_width() >= rows[0].named_width();
  return names_follow && (has_values(rows[0]) || rows[0].named_width() < rows[1].named_width());
}

struct Guess {
  Candidate header;
  std::int64_t rows = 0;  // From it on, those that are as wide.
};

/// A title is narrower than the table, or mostly empty.
Guess guess_among(const std::vector<Candidate>& rows) {
  std::map<std::size_t, std::int64_t> widths;
  for (const auto& row : rows) ++widths[row.named_width()];
  std::size_t usual = 0;
  for (const auto& [width, count] : widths) {
    if (usual == 0 || count >= widths.at(usual)) usual = width;
  }
  auto header = std::ranges::find_if(rows, [&](const Candidate& row) {
    const auto filled = row.cells.size() - std::ranges::count(row.cells, "");
    return row.named_width() >= usual && 2 * filled >= row.named_width();
  });
  while (rows.end() - header > 2 && is_title({header, 3})) ++header;
  if (header == rows.end() || header->named_width() < 2 ||
      std::ranges::all_of(header->cells, looks_like_number))
    return {};
  return {*header, std::count_if(header, rows.end(), [&](const Candidate& row) {
            return row.cells.size() >= header->named_width() &&
                   row.named_width() <= header->cells.size();
          })};
}

}  // namespace

CsvHeader find_header(const FileInput& input, const Contract& contract) {
  const ColumnFinder finder(contract);
  Candidate best;
  std::size_t most_found = 0;
  for (const char delimiter : delimiters_of(input)) {
    each_candidate(input, delimiter, [&](Candidate row) {
      const auto found = ColumnMatch(row.cells, finder).found();
      const bool goes_on = found < finder.size() && std::cmp_less(row.rows_above, most_title_rows);
      if (best.line == 0 || found > most_found || (found == most_found && row.line < best.line)) {
        best = std::move(row);
        most_found = found;
      }
      return goes_on;
    });
    if (most_found == finder.size() && best.line == 1) break;
  }
  if (most_found < finder.size()) {
    require_text(best, input);
    doubt_encoding(best, most_found, input);
  }
  // A column that stands alone has no delimiter to show that its commas are decimal.
  const Kind first = contract.columns.front().domain.type.kind;
  if (best.cells.size() == 1 && !input.asset.delimiter &&
      (first == Kind::decimal || first == Kind::floating))
    best.delimiter = '\t';
  auto header = header_from(best, input);
  const ColumnMatch match(header.names, finder);
  header.positions = match.positions(contract, input.file.name, header.line);
  header.extra = match.extra();
  return header;
}

CsvHeader guess_header(const FileInput& input) {
  constexpr std::size_t sample_rows = 4 * most_title_rows;
  Guess best;
  Guess lone;  // As a file of one column.
  for (const char delimiter : delimiters_of(input)) {
    std::vector<Candidate> rows;
    each_candidate(input, delimiter, [&](Candidate row) {
      rows.push_back(std::move(row));
      return rows.size() < sample_rows;
    });
    require_text(rows.empty() ? Candidate{} : rows.front(), input);
    const auto whole_rows = std::ranges::count(rows, 1, &Candidate::named_width);
    if (whole_rows > lone.rows && rows.front().named_width() == 1)
      lone = {rows.front(), whole_rows};
    const auto guess = guess_among(rows);
    // Commas also occur in names and numbers, so they lose a tie.
    if (guess.rows > best.rows || (guess.rows == best.rows && best.header.delimiter == ','))
      best = guess;
  }
  const auto& header = best.rows > 0 ? best.header : lone.header;
  if (header.line == 0 || std::ranges::all_of(header.cells, looks_like_number))
    refuse_file(input.file.name, 1, "has no row of column names", "add one at the top");
  require_text(header, input);
  return header_from(header, input);
}

}  // namespace pactline::core
