#include <algorithm>
#include <set>
#include <utility>

#include "files/column_names.hpp"
#include "files/reading_notes.hpp"
#include "infer/column_guess.hpp"
#include "infer/infer.hpp"
#include "model/violations.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

/// In snake case, if the file's name for it still matches that.
std::string column_name(const std::string& name) {
  const auto snake = join(words_of(name), "_");
  return !snake.empty() && simplified(snake) == simplified(name) ? snake : name;
}

std::string stem_of(const std::string& path) {
  const auto name = std::filesystem::path(path).filename().string();
  return name.substr(0, name.find('.'));
}

class Inference {
 public:
  Inference(FileInput& input, const std::vector<FileColumn>& columns)
      : input_(input), draft_{contract_name(stem_of(input.asset.path))} {
    contract_.name = draft_.name;
    auto taken = map_to_vector(
        columns, [](const FileColumn& column) { return column_name(column.field.name); });
    std::set<std::string> seen;
    for (std::size_t position = 1; const auto& [field, obstacle] : columns) {
      const bool is_unnamed = strip(field.name).empty();
      if (!obstacle.empty()) {
        left_out_.push_back({{field.name}, "it cannot be read, since it is " + obstacle});
      } else if (!is_unnamed && seen.insert(simplified(field.name)).second) {
        add_column({column_name(field.name), field.type});
      } else {
        const auto wanted = is_unnamed ? fmt("column{}", position) : column_name(field.name);
        add_column({taken.emplace_back(unused_name(wanted, taken)), field.type});
        contract_.columns.back().from = {.position = position};
        if (is_unnamed) unnamed_.insert(position);
      }
      ++position;
    }
    if (guesses_.empty())
      refuse_file(input.file.name, 0, "has no column that can be read",
                  "see whether it is the right file");
  }

  void read_file() {
    const auto records = open_records(input_, contract_);
    CellReader reader(input_, contract_);
    for (Record record; records->next(record);) {
      if (!is_sound(record, reader)) continue;
      for (std::size_t at = 0; at < guesses_.size(); ++at)
        guesses_[at].add(record.cells[at], reader, at);
    }
    notes_.add(input_.file.name, records->skipped(), reader.conventions());
  }

  DraftContract result() {
    draft_.columns = map_to_vector(guesses_, &ColumnGuess::result);
    for (std::size_t at = 0; at < guesses_.size(); ++at) {
      auto& column = draft_.columns[at];
      if (are_floats_[at] && column.field.type.kind != Kind::decimal)
        column = {{column.field.name, Kind::floating, column.field.nullable}};
      if (const auto& from = contract_.columns[at].from) column.position = from->position;
    }
    for (auto at = guesses_.size(); at-- > 0;) {
      if (unnamed_.contains(draft_.columns[at].position) && !guesses_[at].has_values())
        draft_.columns.erase(draft_.columns.begin() + static_cast<std::ptrdiff_t>(at));
    }
    draft_.columns.append_range(left_out_);
    draft_.notes = notes_.diagnostics(input_.asset.path);
    if (draft_.bad_rows == 0) return draft_;
    draft_.notes.push_back(
        {.code = code::dropped_rows,
         .message = counted(draft_.bad_rows, "row") + " would break any contract",
         .hint = "fix the file, or set `on_invalid: quarantine` on the extract",
         .severity = Severity::warning,
         .samples = samples_});
    return draft_;
  }

 private:
  void add_column(Field field) {
    // Data frames keep money in floats. Its digits show whether it is exact.
    const bool may_be_exact = field.type.kind == Kind::floating && sounds_like_money(field.name);
    contract_.columns.push_back(
        {.name = field.name, .domain = {may_be_exact ? default_decimal : field.type}});
    if (may_be_exact) field.type = Kind::unknown;
    const bool is_csv =
        input_.format() != FileFormat::jsonl && input_.format() != FileFormat::parquet;
    guesses_.emplace_back(field, input_.asset.style, is_csv);
    are_floats_.push_back(may_be_exact);
  }

  bool is_sound(const Record& record, CellReader& reader) {
    const auto& file = input_.file.name;
    auto fault = record.fault;
    if (fault && fault->spoils_others)
      refuse_file(file, record.line, "has a row that " + fault->problem,
                  "fix the quotes or the delimiters");
    for (std::size_t at = 0; at < record.cells.size(); ++at) {
      const auto& cell = record.cells[at];
      if (const auto& type = contract_.columns[at].domain.type;
          type.kind != Kind::unknown && !are_floats_[at]) {
        if (const auto value = reader.read(cell, type, at); !value)
          fault = {.text = std::string(cell.text), .problem = value.error()};
      }
      if (cell.form == RawCell::Form::typed || is_text(cell.text)) continue;
      if (!cell.text.contains('\0'))
        refuse_file(file, record.line, "is not UTF-8 text",
                    "give the one that it was saved in, as in `--encoding windows-1252`");
      fault = {.text = std::string(cell.text), .problem = "holds a NUL character"};
    }
    if (fault && std::cmp_less(draft_.bad_rows++, Violations::samples_per_rule))
      samples_.push_back({file, record.line, "", quote_value(fault->text, Kind::string),
                          fault->problem, fault->rule});
    return !fault;
  }

  FileInput& input_;
  DraftContract draft_;
  Contract contract_;  // What the files are read with.
  std::vector<ColumnGuess> guesses_;
  std::vector<bool> are_floats_;  // Whether each is a float unless it is found to be a decimal.
  std::vector<DraftColumn> left_out_;
  std::set<std::size_t> unnamed_;  // By position. Those that turn out to be empty are left out.
  std::vector<Sample> samples_;
  ReadingNotes notes_;
};

/// Those of the first file. But in JSON Lines, a key may be missing from any number of lines.
std::vector<FileColumn> columns_in(Store& store, const Names& files, FileInput& input) {
  std::vector<FileColumn> columns;
  std::set<std::string> known;
  for (const auto& name : files) {
    input.file = store.fetch(name);
    if (input.format() != FileFormat::jsonl && columns.empty()) return find_columns(input);
    for (const auto& column : find_columns(input)) {
      if (known.insert(simplified(column.field.name)).second) columns.push_back(column);
    }
  }
  return columns;
}

}  // namespace

DraftContract infer_from_files(FileInput& input) {
  const auto store = open_store(input.asset, input.limits, input.stop);
  const auto names = store->find(input.asset.path);
  Inference inference(input, columns_in(*store, names, input));
  for (const auto& name : names) {
    if (input.file.name != name) input.file = store->fetch(name);
    inference.read_file();
  }
  return inference.result();
}

}  // namespace pactline::core
