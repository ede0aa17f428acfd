#include "files/file_reader.hpp"

#include <atomic>

#include "base/unicode.hpp"
#include "files/cell_reader.hpp"
#include "files/validators.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

using Form = RawCell::Form;

/// Most cells are ASCII text or a few digits, and need no more thought.
bool append_plain(std::string_view text, ColumnValues& column) {
  constexpr std::size_t safe_digits = 18;
  const Kind kind = column.type().kind;
  if (text.empty()) return false;
  if (kind == Kind::string && is_ascii(text)) {
    column.append_bytes(text);
    return true;
  }
  if (kind != Kind::integer || text.size() > safe_digits) return false;
  std::int64_t number = 0;
  for (const char c : text) {
    if (!is_digit(c)) return false;
    number = number * 10 + (c - '0');
  }
  column.append_integer(number);
  return true;
}

class RowReader final : public FileReader {
 public:
  RowReader(FileInput input, const Contract& contract, const FileLayout& layout)
      : input_(std::move(input)),
        contract_(contract),
        layout_(layout),
        fields_(layout.fields(contract)),
        store_(input_.asset.memory ? nullptr
                                   : open_store(input_.asset, input_.limits, input_.stop)),
        names_(store_ ? store_->find(input_.asset.path) : Names{input_.asset.path}) {
    open_file();
  }

  std::optional<Batch> next() override {
    while (auto batch = read_batch()) {
      if (!contract_.validators.empty()) batch = validated(*batch);
      if (batch->size() > 0) return batch;
    }
    return std::nullopt;
  }

  [[nodiscard]] double progress() const override { return progress_; }

 private:
  std::optional<Batch> read_batch() {
    Batch batch(fields_);
    while (records_ && !batch.is_full()) {
      if (!records_->next(record_)) {
        next_file();
      } else if (!append_row(batch)) {
        ++unreadable_.rows;
      }
    }
    progress_ = (static_cast<double>(file_) + (records_ ? records_->progress() : 0)) /
                static_cast<double>(names_.size());
    return batch.size() > 0 ? std::optional(std::move(batch)) : std::nullopt;
  }

  void open_file() {
    if (store_) input_.file = store_->fetch(names_[file_]);
    records_ = open_records(input_, contract_);
    cells_.emplace(input_, contract_);
  }

  void next_file() {
    notes_.add(names_[file_], records_->skipped(), cells_->conventions());
    records_.reset();
    cells_.reset();
    input_.file = {};
    if (++file_ < names_.size()) open_file();
  }

  /// False if the row is left out.
  bool append_row(Batch& batch) {
    broken_.clear();
    const auto size = batch.size();
    const auto& fault = record_.fault;
    if (fault)
      reject(fault->rule, "the row " + quote_value(fault->text, Kind::string), fault->problem);
    auto column = batch.columns.begin();
    for (std::size_t at = 0; at < record_.cells.size(); ++at, ++column) {
      if (fault || !append_cell(at, *column)) column->append(Null{});
    }
    if (!broken_.empty() && (!layout_.keeps_unreadable || (fault && fault->spoils_others))) {
      for (auto& filled : batch.columns) filled.truncate(size);
      return false;
    }
    column++->append(position());
    if (layout_.keeps_unreadable)
      column++->append(broken_.empty() ? Cell{} : scratch_ = join(broken_, ", "));
    for (std::size_t at = 0; layout_.keeps_unreadable && at < record_.cells.size(); ++at) {
      const bool is_needed =
          layout_.keeps_all_text || (!broken_.empty() && batch.columns[at].is_null(size));
      column++->append(is_needed ? original_text(at) : Cell{});
    }
    if (layout_.names_files) column->append(storable(names_[file_]));
    return true;
  }

  /// The rows that fail a validator are marked, or else left out.
  Batch validated(const Batch& batch) {
    const auto position_at = contract_.columns.size();
    const auto rules_at = position_at + 1;
    const auto is_read = [&](std::size_t row) {
      return !layout_.keeps_unreadable || batch.columns[rules_at].is_null(row);
    };
    const auto failures = run_validators(contract_, batch, is_read, input_.stop);
    Batch kept(fields_);
    for (std::size_t row = 0; row < batch.size(); ++row) {
      broken_.clear();
      const auto position = batch.columns[position_at].integer(row);
      for (const auto& [rule, problem] : failures[row])
        reject_at(position, rule, identity_of(contract_, batch, row), problem);
      if (!broken_.empty() && !layout_.keeps_unreadable) {
        ++unreadable_.rows;
        continue;
      }
      for (std::size_t at = 0; at < fields_.size(); ++at) {
        kept.columns[at].append(at == rules_at && !broken_.empty() ? scratch_ = join(broken_, ", ")
                                                                   : batch.columns[at][row]);
      }
    }
    return kept;
  }

  [[nodiscard]] std::int64_t position() const {
    return static_cast<std::int64_t>(file_) * FileLayout::lines_per_file + record_.line;
  }

  bool append_cell(std::size_t at, ColumnValues& column) {
    const auto& cell = record_.cells[at];
    const auto& [name, type, nullable] = fields_[at];
    if (takes_plain_cells_ && cell.is_text() && append_plain(cell.text, column)) return true;
    const auto value = cells_->read(cell, type, at);
    if (value) {
      column.append(*value);
      return true;
    }
    const bool is_undecoded = store_ && !is_text(replace_all(cell.text, {"\0", 1}, ""));
    const auto shown = cell.is_text() ? quote_value(cell.text, Kind::string)
                                      : quote_value(original_text(at), Kind::json);
    reject(name + ".type", fmt("{} = {}", name, shown),
           is_undecoded ? "is not UTF-8 text: set `encoding`" : value.error());
    return false;
  }

  Cell original_text(std::size_t at) {
    const auto& cell = record_.cells[at];
    if (cell.form == Form::null || (cell.form == Form::bare && cell.text.empty())) return Null{};
    if (cell.form != Form::typed) return storable(cell.text);
    return scratch_ = to_text(*cell.value, fields_[at].type.kind);
  }

  std::string_view storable(std::string_view text) {
    return is_text(text) ? text : scratch_ = printable(text);
  }

  void reject(const std::string& rule, std::string values, std::string problem) {
    reject_at(position(), rule, std::move(values), std::move(problem));
  }

  void reject_at(std::int64_t place, const std::string& rule, std::string values,
                 std::string problem) {
    broken_.push_back(rule);
    if (!unreadable_.count(rule)) return;
    unreadable_.samples.push_back(layout_.has_lines
                                      ? Sample{names_[place / FileLayout::lines_per_file],
                                               place % FileLayout::lines_per_file, "",
                                               std::move(values), std::move(problem), rule}
                                      : Sample{"", 0, values, values, std::move(problem), rule});
  }

  FileInput input_;
  Contract contract_;
  FileLayout layout_;
  Fields fields_;
  std::unique_ptr<Store> store_;
  Names names_;
  bool takes_plain_cells_ = input_.asset.style.null_values.empty();
  std::size_t file_ = 0;
  std::unique_ptr<Records> records_;  // Null after the last file.
  std::optional<CellReader> cells_;
  Record record_;
  Names broken_;  // By the current row.
  std::string scratch_;
  std::atomic<double> progress_ = 0;
};

}  // namespace

std::unique_ptr<FileReader> open_files(FileInput input, const Contract& contract,
                                       const FileLayout& layout) {
  return std::make_unique<RowReader>(std::move(input), contract, layout);
}

}  // namespace pactline::core
