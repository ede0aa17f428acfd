#include "files/parquet_records.hpp"

#include <algorithm>

#include "files/column_names.hpp"
#include "files/parquet_file.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

using Form = RawCell::Form;

/// The type that holds a column's values. Whatever nests in another way than an array is JSON.
Type type_of(const ParquetColumn& column) {
  if (column.nanos) return *column.nanos;
  if (column.holds_only_nulls) return Kind::string;
  if (column.stored.declared == "TIME WITH TIME ZONE") return Kind::time;  // Only a flag says UTC.
  auto type = column.stored.type.value_or(Kind::json);
  type.precision = std::min(type.precision, max_precision);
  return type;
}

/// Whether some values of one type are values of the other.
bool may_store(const Type& stored, const Type& wanted) {
  if (stored.kind == Kind::array && wanted.kind == Kind::array)
    return may_store(stored.element(), wanted.element());
  return stored.kind == wanted.kind || stored.kind == Kind::string ||
         (stored.kind == Kind::array && wanted.kind == Kind::json) ||
         (is_number(stored.kind) && is_number(wanted.kind)) ||
         (is_point_in_time(stored.kind) && is_point_in_time(wanted.kind));
}

struct Selection {
  std::string sql;
  Form form;
};

/// A value that may not fit comes as text, and is judged as a cell of CSV would be.
Selection selection_of(const ParquetColumn& column, const Type& wanted,
                       const sql::Dialect& dialect) {
  const auto& value = column.value;
  const auto stored = type_of(column);
  const auto text = fmt("CAST({} AS VARCHAR)", value);
  if (column.holds_only_nulls) return {"NULL", Form::quoted};
  if (column.nanos == Kind::time)
    return {fmt("replace({}, '1970-01-01 ', '')", text), Form::quoted};
  if (column.nanos) return {text + " || 'Z'", Form::quoted};
  if (stored.kind == Kind::array && wanted.kind == Kind::array) {
    const auto* element = stored.element_kind == Kind::binary ? "hex(x)" : "CAST(x AS VARCHAR)";
    return {fmt("to_json(list_transform({}, lambda x: {}))", value, element), Form::nested};
  }
  if (stored.kind == Kind::array || stored.kind == Kind::json)
    return {column.stored.type == Kind::json ? text : fmt("to_json({})", value), Form::nested};
  const bool fits = always_fits(stored, wanted) && !column.stored.declared.ends_with("_NS");
  if (fits && stored.kind != Kind::string)
    return {dialect.typed({value}, wanted).text, Form::typed};
  return {text, is_number(stored.kind) ? Form::number : Form::quoted};
}

class ParquetRecords final : public Records {
 public:
  ParquetRecords(FileInput& input, const Contract& contract) : file_(input) {
    const ColumnMatch match(names_of(file_.columns()), ColumnFinder(contract));
    extra_ = match.extra();
    Names values;
    Fields fields;
    for (const auto position : match.positions(contract, input.file.name, 0)) {
      const auto& column = file_.columns()[position];
      const auto& wanted = contract.columns[fields.size()].domain.type;
      require_readable(column, wanted, contract, input.file.name);
      const auto [sql, form] = selection_of(column, wanted, file_.dialect());
      values.push_back(sql);
      forms_.push_back(form);
      fields.push_back({"", form == Form::typed ? wanted : Kind::string});
    }
    values_.resize(fields.size());
    file_.select(values, fields);
  }

  bool next(Record& record) override {
    if (!batch_ || ++row_ == batch_->size()) {
      batch_ = file_.next();
      row_ = 0;
    }
    if (!batch_) return false;
    record.line = ++rows_read_;
    record.fault.reset();
    record.cells.resize(values_.size());
    for (std::size_t at = 0; at < values_.size(); ++at) {
      const auto& value = values_[at] = batch_->columns[at][row_];
      const auto* text = std::get_if<std::string_view>(&value);
      record.cells[at] = {text != nullptr ? *text : "", is_null(value) ? Form::null : forms_[at],
                          &value};
    }
    return true;
  }

  [[nodiscard]] Skipped skipped() const override { return {.extra_columns = extra_}; }
  [[nodiscard]] double progress() const override {
    return static_cast<double>(rows_read_) /
           static_cast<double>(std::max<std::int64_t>(file_.row_count(), 1));
  }

 private:
  static void require_readable(const ParquetColumn& column, const Type& wanted,
                               const Contract& contract, const std::string& file) {
    if (!column.obstacle.empty()) {
      refuse_file(file, 0, fmt("has `{}` as {}", column.name, column.obstacle),
                  "write that column in another type, or remove it from the contract");
    }
    if (may_store(type_of(column), wanted)) return;
    refuse_file(file, 0,
                fmt("has `{}` as {}, and contract {} needs {}", column.name,
                    describe(type_of(column)), contract.name, describe(wanted)),
                "declare it as it is stored, and cast it in a step");
  }

  ParquetFile file_;
  Names extra_;
  std::vector<Form> forms_;
  std::optional<Batch> batch_;
  std::size_t row_ = 0;
  std::int64_t rows_read_ = 0;
  std::vector<Cell> values_;
};

}  // namespace

std::unique_ptr<Records> parquet_records(FileInput& input, const Contract& contract) {
  return std::make_unique<ParquetRecords>(input, contract);
}

std::vector<FileColumn> parquet_columns(FileInput& input) {
  return map_to_vector(ParquetFile(input).columns(), [](const ParquetColumn& column) {
    return FileColumn{{column.name, type_of(column)}, column.obstacle};
  });
}

}  // namespace pactline::core
