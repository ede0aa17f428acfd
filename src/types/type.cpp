#include "types/type.hpp"

#include <re2/re2.h>

#include "base/format.hpp"
#include "base/text.hpp"

namespace pactline {

const std::vector<Kind>& contract_kinds() {
  using enum Kind;
  static const std::vector<Kind> kinds{integer, decimal,   floating,    string, boolean, date,
                                       time,    timestamp, timestamptz, uuid,   json,    binary};
  return kinds;
}

std::string to_string(Kind kind) {
  switch (kind) {
    case Kind::integer: return "integer";
    case Kind::decimal: return "decimal";
    case Kind::floating: return "float";
    case Kind::string: return "string";
    case Kind::boolean: return "boolean";
    case Kind::date: return "date";
    case Kind::time: return "time";
    case Kind::timestamp: return "timestamp";
    case Kind::timestamptz: return "timestamptz";
    case Kind::uuid: return "uuid";
    case Kind::json: return "json";
    case Kind::binary: return "binary";
    case Kind::unknown: break;
  }
  return "literal";
}

std::string to_string(const Type& type) {
  if (type.kind != Kind::decimal) return to_string(type.kind);
  return fmt("decimal({},{})", type.precision, type.scale);
}

std::string describe(const Type& type) {
  if (type.kind == Kind::json || type.kind == Kind::binary) return to_string(type);
  return (type.kind == Kind::integer ? "an " : "a ") + to_string(type);
}

std::optional<Type> parse_type(std::string_view text) {
  static const RE2 sized(R"(decimal\s*\(\s*(\d{1,2})\s*,\s*(\d{1,2})\s*\))");
  const auto name = fold(strip(text));
  int precision = 0;
  int scale = 0;
  if (RE2::FullMatch(name, sized, &precision, &scale)) {
    if (precision < 1 || precision > max_precision || scale > precision) return std::nullopt;
    return Type::decimal(precision, scale);
  }
  for (const Kind kind : contract_kinds()) {
    if (name == to_string(kind)) return kind == Kind::decimal ? default_decimal : kind;
  }
  return std::nullopt;
}

bool always_fits(const Type& from, const Type& to) {
  if (from == to) return true;
  if (!is_exact_number(from.kind) || !is_exact_number(to.kind)) return false;
  const auto source = as_decimal(from);
  const auto target = to.kind == Kind::integer ? Type::decimal(18, 0) : to;
  return source.scale <= target.scale &&
         source.precision - source.scale <= target.precision - target.scale;
}

}  // namespace pactline
