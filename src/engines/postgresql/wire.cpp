#include "engines/postgresql/wire.hpp"

#include <array>
#include <bit>

#include "base/overloaded.hpp"
#include "types/convert.hpp"
#include "types/temporal.hpp"

namespace pactline::postgresql {
namespace {

constexpr std::int64_t epoch_day = 10'957;  // PostgreSQL counts from 2000-01-01.
constexpr std::uint16_t negative_sign = 0x4000;
constexpr int group_base = 10'000;  // A numeric is groups of four digits, aligned at the point.

template <class T>
void put(T number, std::string& out) {
  if constexpr (std::endian::native == std::endian::little) number = std::byteswap(number);
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

template <class T>
void put_field(T number, std::string& out) {
  put<std::int32_t>(sizeof number, out);
  put(number, out);
}

void put_bytes(std::string_view bytes, std::string& out) {
  put(static_cast<std::int32_t>(bytes.size()), out);
  out += bytes;
}

template <class T>
T take(std::string_view& bytes) {
  T number{};
  if (bytes.size() < sizeof number) throw ValueError("the server sent a value of another type");
  bytes.copy(reinterpret_cast<char*>(&number), sizeof number);
  bytes.remove_prefix(sizeof number);
  return std::endian::native == std::endian::little ? std::byteswap(number) : number;
}

void put_numeric(Decimal number, std::string& out) {
  std::array<std::int16_t, 12> groups{};  // The least significant first.
  int count = 0;
  auto rest = static_cast<UInt128>(number.units < 0 ? -number.units : number.units);
  if (const int odd_places = number.scale % 4; odd_places != 0) {
    const auto divisor = power_of_ten(odd_places);
    groups[count++] = static_cast<std::int16_t>(rest % divisor * (group_base / divisor));
    rest /= divisor;
  }
  for (; rest != 0; rest /= group_base)
    groups[count++] = static_cast<std::int16_t>(rest % group_base);
  put<std::int32_t>(8 + 2 * count, out);
  put(static_cast<std::int16_t>(count), out);
  put(static_cast<std::int16_t>(count - 1 - (number.scale + 3) / 4), out);
  put<std::uint16_t>(number.units < 0 ? negative_sign : 0, out);
  put(static_cast<std::int16_t>(number.scale), out);
  while (count > 0) put(groups[--count], out);
}

Decimal take_numeric(std::string_view bytes, int scale) {
  const int count = take<std::int16_t>(bytes);
  const int weight = take<std::int16_t>(bytes);
  const auto sign = take<std::uint16_t>(bytes);
  take<std::int16_t>(bytes);  // How many places to print.
  std::optional<Decimal> sum;
  if (sign == 0 || sign == negative_sign) sum = Decimal{0, scale};
  for (int at = 0; at < count && sum; ++at) {
    const auto group =
        rescale({take<std::int16_t>(bytes), 4 * (at - weight)}, scale, Rounding::exact);
    sum = group ? add(*sum, *group) : std::nullopt;
  }
  if (!sum) throw ValueError("the server sent a number that does not fit its decimal type");
  return {sign == negative_sign ? -sum->units : sum->units, scale};
}

void put_count(std::int64_t count, Kind kind, std::string& out) {
  if (kind == Kind::date) return put_field(static_cast<std::int32_t>(count - epoch_day), out);
  put_field(is_point_in_time(kind) ? count - epoch_day * micros_per_day : count, out);
}

/// `count` units after PostgreSQL's epoch, as units after ours.
std::int64_t from_epoch(std::int64_t count, std::int64_t units_per_day) {
  if (!is_valid_day(floor_divide(count, units_per_day) + epoch_day)) {
    throw ValueError("a date is outside the years 1 to 9999");
  }
  return count + epoch_day * units_per_day;
}

}  // namespace

void encode_rows(const Batch& batch, std::string& out) {
  for (std::size_t row = 0; row < batch.size(); ++row) {
    put(static_cast<std::int16_t>(batch.columns.size()), out);
    for (const auto& column : batch.columns) {
      const Kind kind = column.type().kind;
      match(
          column[row], [&](Null) { put<std::int32_t>(-1, out); },
          [&](bool truth) { put_field<std::int8_t>(truth ? 1 : 0, out); },
          [&](std::int64_t count) { put_count(count, kind, out); },
          [&](Decimal number) { put_numeric(number, out); },
          [&](double real) { put_field(std::bit_cast<std::uint64_t>(real), out); },
          [&](std::string_view bytes) {
            put_bytes(kind == Kind::uuid ? uuid_bytes(bytes) : bytes, out);
          });
    }
  }
}

Cell decode(std::string_view bytes, const Type& type, std::string& scratch) {
  switch (type.kind) {
    case Kind::integer:
    case Kind::time: return take<std::int64_t>(bytes);
    case Kind::decimal: return take_numeric(bytes, type.scale);
    case Kind::floating: return std::bit_cast<double>(take<std::uint64_t>(bytes));
    case Kind::boolean: return take<std::int8_t>(bytes) != 0;
    case Kind::date: return from_epoch(take<std::int32_t>(bytes), 1);
    case Kind::timestamp:
    case Kind::timestamptz: return from_epoch(take<std::int64_t>(bytes), micros_per_day);
    case Kind::uuid: return scratch = uuid_text(bytes);
    default: return bytes;
  }
}

}  // namespace pactline::postgresql
