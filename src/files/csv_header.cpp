#include "files/csv_header.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/unicode.hpp"
#include "files/column_names.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

/// A quote after a space is part of the cell, until spaces are known to follow each delimiter.
std::string name_in(const RawCell& cell) {
  const auto name = strip_padding(cell.text);
  const bool is_enclosed = cell.form == RawCell::Form::bare && name.size() > 2 &&
                           name.starts_with('"') && name.ends_with('"');
  return std::string(is_enclosed ? name.substr(1, name.size() - 2) : name);
}

/// Most encodings make some text of any bytes.
void doubt_encoding(const HeaderCandidate& row, std::size_t found, const FileInput& input) {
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

}  // namespace

std::string delimiters_of(const FileInput& input) {
  if (input.asset.delimiter) return {*input.asset.delimiter};
  return input.format() == FileFormat::tsv ? "\t,;|" : ",;\t|";
}

void each_candidate(const FileInput& input, char delimiter,
                    const std::function<bool(HeaderCandidate)>& visit) {
  CsvSplitter rows(input, {delimiter});
  std::int64_t above = 0;
  bool follows_gap = false;
  for (CsvRow row; rows.next(row);) {
    const bool was_gap = std::exchange(follows_gap, row.is_blank());
    if (row.is_blank()) continue;
    if (row.line < input.asset.header_line) {
      ++above;
    } else if (!visit({delimiter, row.line, above++, map_to_vector(row.cells, name_in),
                       row.is_past_limit ? row.problem : nullptr, was_gap})) {
      return;
    }
  }
}

void require_text(const HeaderCandidate& row, const FileInput& input) {
  const auto& name = input.file.name;
  if (const auto wanted = input.asset.header_line; wanted > 0 && row.line != wanted)
    refuse_file(name, wanted, "has no row that starts on this line",
                "set `header_line` to the line with the column names");
  if (row.line == 0) refuse_file(name, 1, "is empty", "even a file with no rows needs a header");
  require_within_limits({{}, row.line, row.past_limit, row.past_limit != nullptr}, name);
  if (std::ranges::all_of(row.cells, is_text)) return;
  refuse_file(name, row.line,
              "is not text in the encoding " +
                  (input.asset.encoding.empty() ? "UTF-8" : input.asset.encoding),
              "set `encoding` to the one that it was saved in, such as `windows-1252` or `utf-16`; "
              "if it is packed or not CSV, its extension must say so");
}

CsvHeader header_from(const HeaderCandidate& row, const FileInput& input) {
  CsvHeader header{{row.delimiter}, row.line, row.rows_above, row.cells};
  settle_spaces(input, header);
  header.named_width = HeaderCandidate{.cells = header.names}.named_width();
  return header;
}

CsvHeader find_header(const FileInput& input, const Contract& contract) {
  const ColumnFinder finder(contract);
  HeaderCandidate best;
  std::size_t most_found = 0;
  for (const char delimiter : delimiters_of(input)) {
    each_candidate(input, delimiter, [&](HeaderCandidate row) {
      const auto found = ColumnMatch(row.cells, finder).found();
      const bool goes_on = found < finder.size() && input.asset.header_line == 0 &&
                           std::cmp_less(row.rows_above, most_title_rows);
      if (best.line == 0 || found > most_found || (found == most_found && row.line < best.line)) {
        best = std::move(row);
        most_found = found;
      }
      return goes_on;
    });
    if (most_found == finder.size() && best.line == 1) break;
  }
  if (most_found < finder.size() || input.asset.header_line > 0) require_text(best, input);
  if (most_found < finder.size()) doubt_encoding(best, most_found, input);
  // A column that stands alone has no delimiter to show that its commas are decimal.
  const Kind first = contract.columns.front().domain.type.kind;
  if (best.cells.size() == 1 && !input.asset.delimiter &&
      (first == Kind::decimal || first == Kind::floating))
    best.delimiter = '\t';
  return with_columns(header_from(best, input), input, contract);
}

CsvHeader with_columns(CsvHeader header, const FileInput& input, const Contract& contract) {
  const ColumnMatch match(header.names, ColumnFinder(contract));
  header.positions = match.positions(contract, input.file.name, header.line);
  header.named_width = std::max(header.named_width, std::ranges::max(header.positions) + 1);
  header.extra = match.extra();
  return header;
}

}  // namespace pactline::core
