#include "files/csv_splitter.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

using Form = RawCell::Form;

/// Turns each `""` into `"`, in place.
std::string_view unescape(std::string_view text) {
  char* const begin = const_cast<char*>(text.data());
  char* out = begin;
  for (std::size_t at = 0; at < text.size(); ++at) {
    *out++ = text[at];
    if (text[at] == '"') ++at;
  }
  return {begin, out};
}

}  // namespace

bool CsvRow::is_blank() const {
  return problem == nullptr &&
         std::ranges::all_of(cells, [](const RawCell& cell) { return strip(cell.text).empty(); });
}

bool CsvSplitter::next(CsvRow& row) {
  while (true) {
    if (has_given_up_ || (text_.rest().empty() && text_.has_all())) return false;
    const auto size_before = text_.rest().size();
    const bool is_whole = split(row);
    if (size_before - (is_whole ? text_.rest().size() : 0) > longest_row)
      return give_up(row, "is longer than 32 MB");
    if (row.cells.size() > most_columns) return give_up(row, "has more than 100,000 cells");
    if (is_whole) break;
    text_.read_more();
  }
  for (auto& cell : row.cells) {
    if (cell.form == Form::quoted && cell.text.contains('"')) cell.text = unescape(cell.text);
  }
  return true;
}

bool CsvSplitter::split(CsvRow& row) {
  const auto text = text_.rest();
  const char* const end = text.end();
  const char* at = text.begin();
  std::int64_t breaks = 0;
  row.cells.clear();
  row.line = text_.line();
  row.problem = nullptr;
  row.is_past_limit = false;
  row.is_spaced = true;
  while (row.cells.size() <= most_columns) {
    if (*at == '"') {
      at = split_quoted(at, end, row, breaks);
    } else {
      const char* const start = std::exchange(at, cell_end(at, end));
      row.cells.push_back({{start, at}});
    }
    if (at == end || *at != dialect_.delimiter) break;
    ++at;
    if (!dialect_.skips_spaces) continue;
    row.is_spaced &= *at == ' ' || cell_end(at, end) == at;
    if (*at == ' ') ++at;
  }
  if (end - at < 2 && !text_.has_all()) return false;  // A line feed may follow a carriage return.
  text_.take(at - text.begin() + line_end_size({at, end}), breaks + 1);
  return true;
}

const char* CsvSplitter::split_quoted(const char* at, const char* end, CsvRow& row,
                                      std::int64_t& breaks) const {
  const char* const start = ++at;
  for (; at != end && (at[0] != '"' || at[1] == '"'); at += *at == '"' ? 2 : 1) {
    if (at[0] == '\n' || (at[0] == '\r' && at[1] != '\n')) ++breaks;
  }
  row.cells.push_back({{start, at}, Form::quoted});
  if (at == end) {
    row.problem = "opens a quote that is never closed";
    return at;
  }
  const char* const after = cell_end(at + 1, end);
  if (!strip({at + 1, after}).empty()) {
    row.problem = "has text after a closing quote; double a quote that is part of the text";
    row.cells.back() = {{start - 1, after}};
  }
  return after;
}

const char* CsvSplitter::cell_end(const char* at, const char* end) const {
  // Eight bytes at a time. The lowest flag in a word is always a true one.
  constexpr std::uint64_t ones = 0x0101'0101'0101'0101;
  for (std::uint64_t word = 0; std::endian::native == std::endian::little && end - at >= 8;
       at += 8) {
    std::memcpy(&word, at, sizeof word);
    const auto flags_for = [&](unsigned char byte) {
      const auto differences = word ^ (ones * byte);
      return (differences - ones) & ~differences;
    };
    const auto flags =
        (flags_for(dialect_.delimiter) | flags_for('\n') | flags_for('\r')) & ones << 7;
    if (flags != 0) return at + std::countr_zero(flags) / 8;
  }
  while (at != end && *at != dialect_.delimiter && *at != '\n' && *at != '\r') ++at;
  return at;
}

bool CsvSplitter::give_up(CsvRow& row, const char* problem) {
  row = {.line = row.line, .problem = problem, .is_past_limit = true};
  return has_given_up_ = true;
}

void require_within_limits(const CsvRow& row, const std::string& file) {
  if (!row.is_past_limit) return;
  refuse_file(file, row.line, fmt("has a row that {}", row.problem),
              "see whether a quote is left open there, and whether the file is CSV");
}

}  // namespace pactline::core
