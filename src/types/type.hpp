#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pactline {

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
  unknown,  // A quoted literal or NULL that has not yet met a type. It never leaves the binder.
};

constexpr int max_precision = 38;

struct Type {
  constexpr Type() = default;
  constexpr Type(Kind of) : kind(of) {}
  static constexpr Type decimal(int precision, int scale) {
    Type type(Kind::decimal);
    type.precision = precision;
    type.scale = scale;
    return type;
  }
  bool operator==(const Type&) const = default;

  Kind kind = Kind::unknown;
  int precision = 0;
  int scale = 0;
};

constexpr Type default_decimal = Type::decimal(max_precision, 9);

/// How decimals are stored where the engine has no exact type for them.
enum class DecimalStorage { numeric, text };

struct Field {
  std::string name;
  Type type;
  bool nullable = true;
};
using Fields = std::vector<Field>;

/// Every kind that a contract can name.
const std::vector<Kind>& contract_kinds();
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
constexpr bool same_family(Kind a, Kind b) {
  return a == b || (is_exact_number(a) && is_exact_number(b));
}
/// The decimal type that holds every value of an integer or decimal type.
constexpr Type as_decimal(const Type& type) {
  return type.kind == Kind::integer ? Type::decimal(19, 0) : type;
}
/// Whether every value of `from` is also a value of `to`.
bool always_fits(const Type& from, const Type& to);

}  // namespace pactline
