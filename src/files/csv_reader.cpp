#include <algorithm>
#include <atomic>

#include "base/format.hpp"
#include "base/unicode.hpp"
#include "files/csv_header.hpp"
#include "files/file_reader.hpp"
#include "types/convert.hpp"

namespace pactline {
namespace {

bool is_empty(const CsvCell& cell) { return strip(cell.text).empty(); }

class CsvReader final : public FileReader {
 public:
  CsvReader(const FileAsset& file, const Contract& contract, OnInvalid action, const Span& blamed)
      : file_(file),
        action_(action),
        fields_(file_fields(contract, action)),
        records_(file, blamed),
        header_(find_header(records_, file, contract)) {}

  std::optional<Batch> next() override {
    Batch batch(fields_);
    while (!batch.is_full() && records_.next(record_)) {
      if (is_empty_row()) {
        ++empty_rows_;
      } else if (!append_row(batch)) {
        ++unreadable_.rows;
      }
    }
    progress_ = records_.progress();
    return batch.size() > 0 ? std::optional(std::move(batch)) : std::nullopt;
  }

  [[nodiscard]] const Violations& unreadable() const override { return unreadable_; }
  [[nodiscard]] double progress() const override { return progress_; }

  [[nodiscard]] std::vector<Diagnostic> notes() const override {
    Names skipped;
    if (header_.skipped_rows > 0)
      skipped.push_back(counted(static_cast<std::int64_t>(header_.skipped_rows), "row") +
                        " above the header");
    if (empty_rows_ > 0) skipped.push_back(counted(empty_rows_, "empty row"));
    if (!header_.extra.empty())
      skipped.push_back(
          fmt("columns that are not in the contract (`{}`)", join(header_.extra, "`, `")));
    if (skipped.empty()) return {};
    return {{.code = code::skipped_input,
             .message = fmt("{}: skipped {}", file_.shown_path, join(skipped, "; ")),
             .severity = Severity::note,
             .data_file = file_.shown_path}};
  }

 private:
  /// In a file of one column, `""` and spaces are a value.
  [[nodiscard]] bool is_empty_row() const {
    if (record_.problem != nullptr || !std::ranges::all_of(record_.cells, is_empty)) return false;
    const auto& first = record_.cells.front();
    return header_.named_width > 1 || (!first.quoted && first.text.empty());
  }

  /// A stray delimiter moves cells to the wrong columns, even if what spills over is empty. So rows
  /// may be wider than the header only if they all are.
  bool has_shape() {
    if (record_.problem != nullptr) return reject(quotes_rule, "this row", record_.problem);
    const auto width = record_.cells.size();
    const bool holds_columns =
        width >= header_.named_width &&
        std::ranges::all_of(std::span(record_.cells).subspan(header_.named_width), is_empty);
    if (holds_columns && first_width_ == 0) first_width_ = width;
    if (holds_columns && (width == first_width_ || std::max(width, first_width_) <= header_.width))
      return true;
    const bool first_is_wide = first_width_ > header_.width;
    return reject(width_rule, "this row",
                  fmt("has {}, and the {} has {}", counted(std::ssize(record_.cells), "cell"),
                      first_is_wide ? "first row" : "header",
                      first_is_wide ? first_width_ : header_.named_width));
  }

  /// False if the row is left out.
  bool append_row(Batch& batch) {
    broken_.clear();
    const auto size = batch.size();
    const auto width = header_.positions.size();
    const bool has_cells = has_shape();
    for (std::size_t at = 0; at < width; ++at) {
      if (!has_cells ||
          !append_cell(record_.cells[header_.positions[at]], fields_[at], batch.columns[at]))
        batch.columns[at].append(Null{});
    }
    batch.columns[width].append(record_.line);
    if (!broken_.empty() && (action_ == OnInvalid::fail || (!has_cells && spoils_other_rows()))) {
      for (auto& column : batch.columns) column.truncate(size);
      return false;
    }
    if (action_ != OnInvalid::fail)
      batch.columns[width + 1].append(broken_.empty() ? Cell{} : scratch_ = join(broken_, ", "));
    for (std::size_t at = 0; action_ == OnInvalid::quarantine && at < width; ++at) {
      batch.columns[width + 2 + at].append(original_text(header_.positions[at], has_cells));
    }
    return true;
  }

  /// For a row of the wrong shape. A stray quote can swallow the lines after it, and a row as wide
  /// as the header shows that the first one was the odd one.
  [[nodiscard]] bool spoils_other_rows() const {
    const auto has_lines = [](const CsvCell& cell) {
      return strip(cell.text).find_first_of("\r\n") != std::string_view::npos;
    };
    const auto width = record_.cells.size();
    const bool fits_header =
        record_.problem == nullptr && width >= header_.named_width && width <= header_.width;
    return width == 0 || (fits_header && first_width_ > header_.width) ||
           std::ranges::any_of(record_.cells, has_lines);
  }

  /// In a row of the wrong shape, the last of the contract's cells takes all that follow it.
  Cell original_text(std::size_t position, bool has_cells) {
    if (position >= record_.cells.size()) return Null{};
    const auto& cell = record_.cells[position];
    scratch_ = cell.text;
    if (!has_cells && position == std::ranges::max(header_.positions)) {
      for (const auto& more : std::span(record_.cells).subspan(position + 1))
        (scratch_ += records_.delimiter()) += more.text;
    }
    if (scratch_.empty() && !cell.quoted) return Null{};
    return is_text(scratch_) ? scratch_ : scratch_ = printable(scratch_);
  }

  bool append_cell(const CsvCell& cell, const Field& field, ColumnValues& column) {
    const bool is_string = field.type.kind == Kind::string;
    const auto text = is_string ? cell.text : strip(cell.text);
    const bool can_be_empty = cell.quoted && (is_string || field.type.kind == Kind::binary);
    if ((text.empty() && !can_be_empty) || std::ranges::contains(file_.null_values, text)) {
      column.append(Null{});
    } else if (is_string && is_ascii(text)) {
      column.append(text);
    } else if (const auto value = parse(cell.text, field.type, Reading::exact, scratch_)) {
      column.append(*value);
    } else {
      return reject(field.name + ".type",
                    fmt("{} = {}", field.name, quote_value(cell.text, Kind::string)),
                    value.error());
    }
    return true;
  }

  bool reject(const std::string& rule, std::string values, std::string problem) {
    broken_.push_back(rule);
    if (unreadable_.count(rule)) {
      unreadable_.samples.push_back(
          {file_.shown_path, record_.line, "", std::move(values), std::move(problem), rule});
    }
    return false;
  }

  FileAsset file_;
  OnInvalid action_;
  Fields fields_;
  CsvRecords records_;
  CsvHeader header_;
  CsvRecord record_;
  std::string scratch_;
  Names broken_;  // By the current row.
  std::size_t first_width_ = 0;
  std::int64_t empty_rows_ = 0;
  Violations unreadable_;
  std::atomic<double> progress_ = 0;
};

}  // namespace

std::unique_ptr<FileReader> open_file(const FileAsset& file, const Contract& contract,
                                      OnInvalid action, const Span& blamed) {
  return std::make_unique<CsvReader>(file, contract, action, blamed);
}

}  // namespace pactline
