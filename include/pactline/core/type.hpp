#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pactline::core {

/// The logical types of docs/reference/project-file.md. `floating` is its `float`.
enum class Kind : std::uint8_t {
  integer,
  decimal,
  floating,
  string,
  boolean,
  date,
  time,
  timestamp,
  timestamptz,
  uuid,
  json,
  binary,
  interval,
  array,
  unknown,  // A quoted literal or NULL that has not yet met a type. It never leaves the binder.
};

constexpr int max_precision = 38;

/// Which of PostgreSQL's types an integer has. Engines compute all of them with 64 bits. It decides
/// what `sum` gives, and for the first two a column's range. A later one holds the earlier ones.
enum class Width : std::uint8_t {
  int16,
  int32,
  computed32,  // PostgreSQL's `integer`, as a literal or arithmetic gives it. It has no range here.
  int64,
  summed,  // Comes from a sum of narrower ones, where a division is easily taken to keep a
           // fraction.
};

/// How many places a decimal has as text. PostgreSQL keeps a number of places with each value, and
/// Pactline one for the whole column.
enum class Places : std::uint8_t {
  fixed,    // Its scale.
  unknown,  // They differ from value to value, as in a bare `numeric`.
  trimmed,  // As few as the value needs.
};

/// A kind, with what a decimal or an array needs beside it.
struct Type {
  constexpr Type() = default;
  constexpr Type(Kind of) : kind(of) {}
  static constexpr Type decimal(int precision, int scale) {
    Type type(Kind::decimal);
    type.precision = precision;
    type.scale = scale;
    return type;
  }
  static constexpr Type integer(Width width) {
    Type type(Kind::integer);
    type.width = width;
    return type;
  }
  static constexpr Type array_of(Type element) {
    element.width = std::max(element.width, Width::computed32);
    element.element_kind = std::exchange(element.kind, Kind::array);
    return element;
  }
  /// Of an array.
  [[nodiscard]] constexpr Type element() const {
    Type type = *this;
    type.kind = std::exchange(type.element_kind, Kind::unknown);
    return type;
  }
  /// Whether its values must fit in 16 or 32 bits.
  [[nodiscard]] constexpr bool is_narrow() const { return width < Width::computed32; }
  /// Whether engines hold the two alike, so it ignores `width` and `places`.
  constexpr bool operator==(const Type& other) const {
    return kind == other.kind && element_kind == other.element_kind &&
           precision == other.precision && scale == other.scale;
  }

  Kind kind = Kind::unknown;
  Kind element_kind = Kind::unknown;
  Width width = Width::int64;
  Places places = Places::fixed;
  int precision = 0;  // Of a decimal, or of an array's decimals.
  int scale = 0;
};

constexpr Type default_decimal = Type::decimal(max_precision, 9);
/// What `decimal` alone means.
constexpr Type bare_decimal = [] {
  auto type = default_decimal;
  type.places = Places::unknown;
  return type;
}();

/// How decimals are stored where the engine has no exact type for them.
enum class DecimalStorage {
  numeric,
  text,
  scratch,  // A table that only this run reads, and that must hold every value.
};

/// A column of a batch, or of a table that Pactline makes.
struct Field {
  std::string name;
  Type type;
  bool nullable = true;
};
using Fields = std::vector<Field>;

/// Every kind of value but arrays.
const std::vector<Kind>& scalar_kinds();
/// Both as a contract spells them.
std::string to_string(Kind kind);
std::string to_string(const Type& type);
/// With its article: `an integer`.
std::string describe(const Type& type);
/// Reads a type as a contract spells it.
std::optional<Type> parse_type(std::string_view text);

constexpr bool is_exact_number(Kind kind) { return kind == Kind::integer || kind == Kind::decimal; }
constexpr bool is_number(Kind kind) { return is_exact_number(kind) || kind == Kind::floating; }
constexpr bool is_point_in_time(Kind kind) {
  return kind == Kind::date || kind == Kind::timestamp || kind == Kind::timestamptz;
}
/// Whether a value of one type may go into a column of the other, if it fits.
bool same_family(const Type& a, const Type& b);
/// Whether values can be told equal, sorted and grouped.
constexpr bool is_comparable(Kind kind) { return kind != Kind::json && kind != Kind::array; }
/// Whether equal values are the same value, as those of a key must be. `1 day` equals `24 hours`.
constexpr bool can_be_key(Kind kind) { return is_comparable(kind) && kind != Kind::interval; }
/// The decimal type that holds every value of an integer or decimal type.
constexpr Type as_decimal(const Type& type) {
  return type.kind == Kind::integer ? Type::decimal(19, 0) : type;
}
/// The least and the greatest value of an integer type.
std::pair<std::int64_t, std::int64_t> limits_of(const Type& integer);
/// Whether every value of `from` is also a value of `to`. A narrow integer's range is a rule of its
/// own, and does not count here.
bool always_fits(const Type& from, const Type& to);

}  // namespace pactline::core
