#include "files/csv_header.hpp"

#include <algorithm>

#include "base/format.hpp"

namespace pactline {
namespace {

constexpr std::size_t most_title_rows = 50;
constexpr std::size_t most_columns = 100'000;

/// `Sale ID`, `sale_id` and `SaleId` are one name.
std::string simplify(std::string_view name) {
  auto simple = replace_all(fold(name), "\u00A0", "");
  std::erase_if(simple, [](char c) { return std::string_view(" \t\r\n_-").contains(c); });
  return simple;
}

/// A row that might be the header.
struct Candidate {
  Names cells;
  std::int64_t line = 0;
  std::vector<std::vector<std::size_t>> matches;  // For each of the contract's columns.

  Candidate() = default;
  Candidate(const CsvRecord& record, const Names& columns)
      : line(record.line), matches(columns.size()) {
    const auto simple_columns = map_to_vector(columns, simplify);
    for (const auto& cell :
         std::span(record.cells).first(std::min(record.cells.size(), most_columns))) {
      const auto& name = cells.emplace_back(strip(cell.text));
      // A contract may itself have both `a b` and `a_b`.
      const auto exact = std::ranges::find(columns, name) - columns.begin();
      const auto loose = std::ranges::find(simple_columns, simplify(name)) - simple_columns.begin();
      const auto column = exact < std::ssize(columns) ? exact : loose;
      if (column < std::ssize(columns) && !name.empty())
        matches[column].push_back(cells.size() - 1);
    }
  }

  [[nodiscard]] std::size_t found() const {
    return std::ranges::count_if(matches, [](const auto& positions) { return !positions.empty(); });
  }
  [[nodiscard]] Names unmatched() const {
    auto names = cells;
    for (const auto& positions : matches) {
      for (const auto at : positions) names[at].clear();
    }
    std::erase(names, "");
    return names;
  }
};

[[noreturn]] void refuse(const FileAsset& file, std::int64_t line, const std::string& message,
                         std::string hint) {
  throw Error(Diagnostic{.code = code::wrong_shape,
                         .message = fmt("{} {}", file.shown_path, message),
                         .hint = std::move(hint),
                         .data_file = file.shown_path,
                         .data_line = line});
}

[[noreturn]] void refuse_missing(const Candidate& best, const FileAsset& file,
                                 const Contract& contract) {
  if (best.cells.empty()) refuse(file, 1, "is empty", "even a file with no rows needs a header");
  if (!std::ranges::all_of(best.cells, is_text))
    refuse(file, best.line, "is not UTF-8 text", "save it as CSV, with the encoding UTF-8");
  Names missing;
  for (std::size_t at = 0; at < best.matches.size(); ++at) {
    if (best.matches[at].empty()) missing.push_back(contract.columns[at].name);
  }
  const auto others = best.unmatched();
  const auto close = nearest(missing.front(), others);
  refuse(file, best.line,
         fmt("has no column `{}`, which contract {} needs", join(missing, "`, `"), contract.name),
         close              ? fmt("it has `{}`: is one of them misspelt?", *close)
         : best.found() > 0 ? "add the column to the file, or remove it from the contract"
                            : "start the file with a row of column names, and set `delimiter` if "
                              "it is not `,`, `;`, `|` or a tab");
}

CsvHeader accept(const Candidate& row, std::size_t skipped, const FileAsset& file,
                 const Contract& contract) {
  CsvHeader header{.line = row.line,
                   .skipped_rows = skipped,
                   .extra = row.unmatched(),
                   .width = row.cells.size()};
  for (std::size_t at = 0; at < row.matches.size(); ++at) {
    const auto& positions = row.matches[at];
    if (positions.size() > 1) {
      refuse(file, row.line,
             fmt("has two columns for `{}`: `{}` and `{}`", contract.columns[at].name,
                 row.cells[positions[0]], row.cells[positions[1]]),
             "rename or remove one");
    }
    header.positions.push_back(positions.front());
  }
  header.named_width = header.width;
  while (row.cells[header.named_width - 1].empty()) --header.named_width;
  return header;
}

}  // namespace

CsvHeader find_header(CsvRecords& records, const FileAsset& file, const Contract& contract) {
  const auto columns = names_of(contract.columns);
  const auto delimiters = file.delimiter ? std::string(1, *file.delimiter) : ",;\t|";
  Candidate best;
  char best_delimiter = delimiters.front();
  std::size_t best_skipped = 0;
  CsvRecord record;
  for (const char delimiter : delimiters) {
    records.restart(delimiter);
    for (std::size_t skipped = 0; skipped <= most_title_rows && records.next(record);) {
      Candidate row(record, columns);
      if (std::ranges::all_of(row.cells, &std::string::empty)) continue;
      const bool is_whole = row.found() == columns.size();
      const bool is_earlier = row.found() == best.found() && row.line < best.line;
      if (best.cells.empty() || row.found() > best.found() || is_earlier) {
        best = std::move(row);
        best_delimiter = delimiter;
        best_skipped = skipped;
      }
      if (is_whole) break;
      ++skipped;
    }
    if (best.found() == columns.size() && best.line == 1) break;
  }
  if (best.found() < columns.size()) refuse_missing(best, file, contract);
  records.restart(best_delimiter);
  while (records.next(record) && record.line < best.line) {
  }
  return accept(best, best_skipped, file, contract);
}

}  // namespace pactline
