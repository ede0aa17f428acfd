#include "files/csv_records.hpp"

#include <algorithm>

#include "files/column_names.hpp"
#include "files/csv_header.hpp"
#include "files/header_guess.hpp"
#include "model/violations.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

using Form = RawCell::Form;

bool is_empty(const RawCell& cell) { return strip(cell.text).empty(); }

class CsvRecords final : public Records {
 public:
  CsvRecords(const FileInput& input, CsvHeader header, Contract contract)
      : name_(input.file.name),
        contract_(std::move(contract)),
        header_(std::move(header)),
        rows_(input, header_.dialect) {
    while (rows_.next(row_) && row_.line < header_.line) {
    }
    for (std::size_t at = 0; at < header_.named_width; ++at) {
      if (header_.names[at].empty() && !std::ranges::contains(header_.positions, at))
        unnamed_.push_back(at);
    }
  }

  bool next(Record& record) override {
    while (rows_.next(row_)) {
      require_within_limits(row_, name_);
      if (is_empty_row()) {
        ++empty_rows_;
        continue;
      }
      if (repeats_header()) {
        ++repeated_headers_;
        continue;
      }
      record.line = row_.line;
      record.fault = find_fault();
      record.cells.resize(header_.positions.size());
      for (std::size_t at = 0; at < record.cells.size(); ++at) {
        const auto position = header_.positions[at];
        record.cells[at] = record.fault ? ragged_cell(position) : row_.cells[position];
      }
      if (!record.fault) note_unnamed();
      return true;
    }
    return false;
  }

  [[nodiscard]] Skipped skipped() const override {
    return {.title_rows = header_.title_rows,
            .empty_rows = empty_rows_,
            .repeated_headers = repeated_headers_,
            .extra_columns = header_.extra,
            .spaces_after_delimiters = header_.dialect.skips_spaces};
  }
  [[nodiscard]] double progress() const override { return rows_.progress(); }
  [[nodiscard]] bool suggests_decimal_commas() const override {
    return header_.dialect.delimiter == ';';
  }

 private:
  /// In a file of one column, `""` and spaces are a value.
  [[nodiscard]] bool is_empty_row() const {
    if (!row_.is_blank()) return false;
    const auto& first = row_.cells.front();
    return header_.named_width > 1 || (first.form == Form::bare && first.text.empty());
  }

  /// As in files that were joined with `cat`, each with its byte-order mark.
  [[nodiscard]] bool repeats_header() const {
    const auto& names = header_.names;
    if (header_.named_width < 2 || row_.cells.size() != names.size() ||
        strip(row_.cells[1].text) != names[1])
      return false;
    const auto is_name = [](const RawCell& cell, const std::string& name) {
      return strip(cell.text) == name || cell.text == "\uFEFF" + name ||
             cell.text == "\uFEFF" + enclose(name, '"');
    };
    return std::ranges::equal(row_.cells, names, is_name);
  }

  /// A stray delimiter moves cells to the wrong columns, even if what spills over is empty. So rows
  /// may be wider than the header only if they all are.
  std::optional<RowFault> find_fault() {
    if (row_.problem != nullptr)
      return RowFault{quotes_rule, text_from(0), row_.problem, spoils_others()};
    const auto width = row_.cells.size();
    const bool holds_columns =
        width >= header_.named_width &&
        std::ranges::all_of(std::span(row_.cells).subspan(header_.named_width), is_empty);
    if (holds_columns && first_width_ == 0) first_width_ = width;
    if (holds_columns &&
        (width == first_width_ || std::max(width, first_width_) <= header_.names.size()))
      return std::nullopt;
    const bool first_is_wide = first_width_ > header_.names.size();
    return RowFault{
        width_rule, text_from(0),
        fmt("has {}, and the {} has {}{}", counted(std::ssize(row_.cells), "cell"),
            first_is_wide ? "first row" : "header",
            first_is_wide ? first_width_ : header_.named_width,
            header_.names.size() == 1 ? "; set `delimiter` to one that no value has" : ""),
        spoils_others()};
  }

  /// A stray quote can swallow the lines after it, and a row as wide as the header shows that the
  /// first one was the odd one.
  [[nodiscard]] bool spoils_others() const {
    const auto has_lines = [](const RawCell& cell) {
      return strip(cell.text).find_first_of("\r\n") != std::string_view::npos;
    };
    const auto width = row_.cells.size();
    const bool fits_header =
        row_.problem == nullptr && width >= header_.named_width && width <= header_.names.size();
    return (fits_header && first_width_ > header_.names.size()) ||
           std::ranges::any_of(row_.cells, has_lines);
  }

  /// In a row of the wrong shape, the last of the contract's cells takes all that follow it.
  RawCell ragged_cell(std::size_t position) {
    if (position >= row_.cells.size()) return {.form = Form::null};
    if (position < std::ranges::max(header_.positions)) return row_.cells[position];
    return {tail_ = text_from(position), row_.cells[position].form};
  }

  [[nodiscard]] std::string text_from(std::size_t position) const {
    std::string text(row_.cells[position].text);
    for (const auto& cell : std::span(row_.cells).subspan(position + 1))
      (text += header_.dialect.delimiter) += cell.text;
    return text;
  }

  /// A column with no name is worth a word only if something is in it.
  void note_unnamed() {
    std::erase_if(unnamed_, [&](std::size_t at) {
      if (is_empty(row_.cells[at])) return false;
      header_.extra.push_back(fmt("unnamed column {}", at + 1));
      refuse_extra_columns(header_.extra, contract_, name_, row_.line);
      return true;
    });
  }

  std::string name_;
  Contract contract_;
  CsvHeader header_;
  CsvSplitter rows_;
  CsvRow row_;
  std::string tail_;
  std::vector<std::size_t> unnamed_;
  std::size_t first_width_ = 0;
  std::int64_t empty_rows_ = 0;
  std::int64_t repeated_headers_ = 0;
};

}  // namespace

std::unique_ptr<Records> csv_records(const FileInput& input, const Contract& contract) {
  // A position is there under any delimiter and on any line, so it cannot tell which is right.
  const bool names_none = std::ranges::all_of(contract.columns, [](const auto& column) {
    return column.from && column.from->position > 0;
  });
  auto header = names_none ? with_columns(guess_header(input), input, contract)
                           : find_header(input, contract);
  return std::make_unique<CsvRecords>(input, std::move(header), contract);
}

Names csv_columns(FileInput& input) {
  auto header = guess_header(input);
  // An unnamed cell at the end is a column only if the first row fills it.
  auto width = header.named_width;
  each_candidate(input, header.dialect.delimiter, [&](const HeaderCandidate& row) {
    if (row.line > header.line) width = std::clamp(row.named_width(), width, header.names.size());
    return row.line <= header.line;
  });
  header.names.resize(width);
  if (header.names.size() == 1 && header.dialect.delimiter != ',')
    input.asset.delimiter = header.dialect.delimiter;
  return header.names;
}

}  // namespace pactline::core
