#include "pactline/core/convert.hpp"
#include "pactline/core/format.hpp"
#include "pactline/core/text.hpp"
#include "pactline/detail/row_type.hpp"
#include "pactline/errors.hpp"

namespace pactline::detail {
namespace {

core::Decimal or_overflow(const std::optional<core::Decimal>& number) {
  if (!number) throw ValueError("a decimal has more than 38 digits");
  return *number;
}

std::string describe(int precision, int scale) {
  return to_string(Type::decimal(precision, scale));
}

}  // namespace

Int128 fit_units(core::Decimal number, int precision, int scale, core::Rounding rounding) {
  const auto fitted = rescale(number, scale, rounding);
  if (fitted && has_precision(*fitted, precision)) return fitted->units;
  throw ValueError(core::fmt("{} does not fit {}", to_string(number), describe(precision, scale)));
}

Int128 parse_units(std::string_view text, int precision, int scale) {
  const auto value = core::parse_value(text, Type::decimal(precision, scale));
  if (!value) throw ValueError(core::fmt("\"{}\" {}", core::printable(text), value.error()));
  return std::get<core::Decimal>(*value).units;
}

core::Decimal exact_sum(core::Decimal a, core::Decimal b) { return or_overflow(add(a, b)); }

core::Decimal exact_product(core::Decimal a, core::Decimal b) {
  return or_overflow(multiply(a, b));
}

core::Decimal rounded_quotient(core::Decimal a, core::Decimal b, int scale) {
  if (b.units == 0) throw ValueError("division by zero");
  return or_overflow(divide(a, b, scale));
}

void this_text_is_not_one_of_the_allowed_values(std::string_view text) {
  throw ValueError(core::fmt("\"{}\" is not one of the allowed values", core::printable(text)));
}

bool as_boolean(const Cell& cell) { return core::held_in<bool>(cell); }
double as_float(const Cell& cell) { return core::held_in<double>(cell); }
core::Decimal as_decimal(const Cell& cell) { return core::held_in<core::Decimal>(cell); }
std::string_view as_bytes(const Cell& cell) { return core::held_in<std::string_view>(cell); }
Interval as_interval(const Cell& cell) { return core::held_in<Interval>(cell); }

std::int64_t as_integer(const Cell& cell, std::int64_t least, std::int64_t most) {
  const auto number = core::held_in<std::int64_t>(cell);
  if (number < least || number > most) throw ValueError("is outside the range of its C++ type");
  return number;
}

Cell date_cell(Date date, std::string& scratch) {
  if (date.ok()) return day_cell(std::chrono::sys_days(date).time_since_epoch().count(), scratch);
  return std::string_view(scratch = core::fmt("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                                              static_cast<unsigned>(date.month()),
                                              static_cast<unsigned>(date.day())));
}

Date Codec<Date>::decode(const Cell& cell) {
  return std::chrono::sys_days(
      std::chrono::days(as_integer(cell, core::first_day, core::last_day)));
}

Cell Codec<Bytes>::encode(const Bytes& value, std::string& /*scratch*/) {
  return std::string_view(reinterpret_cast<const char*>(value.data()), value.size());
}

Bytes Codec<Bytes>::decode(const Cell& cell) {
  const auto bytes = std::as_bytes(std::span(as_bytes(cell)));
  return {bytes.begin(), bytes.end()};
}

std::optional<std::string> cell_text(const Cell& cell, Kind kind) {
  return core::is_null(cell) ? std::nullopt : std::optional(core::to_text(cell, kind));
}

Cell RowCursor::take() { return from_->columns[column_++][row_]; }

void RowCursor::put(const Cell& cell) { into_->columns[column_++].append(cell); }

core::Fields RowType::fields() const {
  return core::map_to_vector(columns, [](const Column& column) {
    return core::Field{std::string(column.name), column.type, column.nullable};
  });
}

void RowType::append(const void* row, core::Batch& batch) const {
  const auto size = batch.size();
  RowCursor cursor(batch);
  try {
    encode(row, cursor);
  } catch (...) {
    for (auto& column : batch.columns) column.truncate(size);
    throw;
  }
}

void RowType::read(const core::Batch& batch, std::size_t at, void* row) const {
  RowCursor cursor(batch, at);
  try {
    decode(cursor, row);
  } catch (const ValueError& error) {
    throw ValueError(
        core::fmt("a value of `{}` {}", columns[cursor.column() - 1].name, error.what()));
  }
}

std::optional<std::string> RowType::try_read(const core::Batch& batch, std::size_t at,
                                             void* row) const try {
  read(batch, at, row);
  return std::nullopt;
} catch (const ValueError& error) {
  return error.what();
}

void RowType::verify(const core::Batch& batch) const {
  for (std::size_t at = 0; at < batch.size(); ++at) read(batch, at, nullptr);
}

}  // namespace pactline::detail
