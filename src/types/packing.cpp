#include "types/packing.hpp"

#include <cstring>

#include "base/overloaded.hpp"
#include "pactline/core/array.hpp"

namespace pactline::core {
namespace {

template <class T>
void put(const T& value, ByteBuffer& out) {
  std::memcpy(out.extend(sizeof value), &value, sizeof value);
}

void put(std::string_view bytes, ByteBuffer& out) {
  put(bytes.size(), out);
  out.append(bytes);
}

template <class T>
T take_bytes(std::string_view& bytes) {
  T value;
  std::memcpy(&value, &bytes.front(), sizeof value);
  bytes.remove_prefix(sizeof value);
  return value;
}

template <>
std::string_view take_bytes(std::string_view& bytes) {
  const auto size = take_bytes<std::size_t>(bytes);
  return std::exchange(bytes, bytes.substr(size)).substr(0, size);
}

template <std::size_t Index = 0>
Cell take_cell(std::size_t alternative, std::string_view& bytes) {
  if constexpr (Index + 1 < std::variant_size_v<Cell>) {
    if (alternative != Index) return take_cell<Index + 1>(alternative, bytes);
  }
  return take_bytes<std::variant_alternative_t<Index, Cell>>(bytes);
}

ColumnValues packed_arrays(const ColumnValues& arrays) {
  ColumnValues packed(arrays.type());
  for (std::size_t row = 0; row < arrays.size(); ++row) {
    ColumnValues elements(arrays.type().element());
    for (const auto& value :
         values_of(arrays.is_null(row) ? "[]" : arrays.bytes(row), elements.type()))
      elements.append(view(value));
    ByteBuffer bytes;
    pack_column(elements, bytes);
    packed.append(arrays.is_null(row) ? Cell() : bytes.view());
  }
  return packed;
}

}  // namespace

void pack_column(const ColumnValues& column, ByteBuffer& out) {
  put(column.type(), out);
  put(column.size(), out);
  for (std::size_t row = 0; row < column.size(); ++row) {
    const auto cell = column[row];
    put(static_cast<std::uint8_t>(cell.index()), out);
    match(cell, [&](const auto& value) { put(value, out); });
  }
}

ColumnValues unpack_column(std::string_view& bytes) {
  ColumnValues column(take_bytes<Type>(bytes));
  for (auto rows = take_bytes<std::size_t>(bytes); rows > 0; --rows)
    column.append(take_cell(take_bytes<std::uint8_t>(bytes), bytes));
  return column;
}

std::string pack_rows(const Fields& fields, const Batch& batch) {
  ByteBuffer bytes;
  for (std::size_t at = 0; at < fields.size(); ++at) {
    put(std::string_view(fields[at].name), bytes);
    pack_column(batch.columns[at], bytes);
  }
  return std::string(bytes.view());
}

NamedBatch unpack_rows(std::string_view bytes) {
  NamedBatch rows{{}, Batch({})};
  while (!bytes.empty()) {
    const std::string name(take_bytes<std::string_view>(bytes));
    rows.fields.push_back({name, rows.batch.columns.emplace_back(unpack_column(bytes)).type()});
  }
  return rows;
}

Batch with_packed_arrays(Batch batch) {
  for (auto& column : batch.columns) {
    if (column.type().kind == Kind::array) column = packed_arrays(column);
  }
  return batch;
}

}  // namespace pactline::core
