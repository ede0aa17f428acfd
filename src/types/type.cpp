#include "pactline/core/type.hpp"

#include <re2/re2.h>

#include "pactline/core/format.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core {

const std::vector<Kind>& scalar_kinds() {
  using enum Kind;
  static const std::vector<Kind> kinds{integer, decimal, floating,  string,      boolean,
                                       date,    time,    timestamp, timestamptz, uuid,
                                       json,    binary,  interval};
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
    case Kind::interval: return "interval";
    case Kind::array: return "array";
    case Kind::unknown: break;
  }
  return "literal";
}

std::string to_string(const Type& type) {
  if (type.kind == Kind::array) return fmt("array<{}>", to_string(type.element()));
  if (type.is_narrow()) return type.width == Width::int16 ? "int16" : "int32";
  if (type.kind != Kind::decimal) return to_string(type.kind);
  return fmt("decimal({},{})", type.precision, type.scale);
}

std::string describe(const Type& type) {
  if (type.kind == Kind::json || type.kind == Kind::binary) return to_string(type);
  const auto name = to_string(type);
  return (name.starts_with('a') || name.starts_with('i') ? "an " : "a ") + name;
}

std::optional<Type> parse_type(std::string_view text) {
  static const RE2 sized(R"(decimal\s*\(\s*(\d{1,2})\s*,\s*(\d{1,2})\s*\))");
  const auto name = fold(strip(text));
  if (name.starts_with("array<") && name.ends_with('>') && name.rfind('<') == 5) {
    const auto element = parse_type(name.substr(6, name.size() - 7));
    return element && !element->is_narrow() ? std::optional(Type::array_of(*element))
                                            : std::nullopt;
  }
  if (name == "int16") return Type::integer(Width::int16);
  if (name == "int32") return Type::integer(Width::int32);
  int precision = 0;
  int scale = 0;
  if (RE2::FullMatch(name, sized, &precision, &scale)) {
    if (precision < 1 || precision > max_precision || scale > precision) return std::nullopt;
    return Type::decimal(precision, scale);
  }
  for (const Kind kind : scalar_kinds()) {
    if (name == to_string(kind)) return kind == Kind::decimal ? bare_decimal : kind;
  }
  return std::nullopt;
}

bool same_family(const Type& a, const Type& b) {
  return (a.kind == b.kind && a.element_kind == b.element_kind) ||
         (is_exact_number(a.kind) && is_exact_number(b.kind));
}

std::pair<std::int64_t, std::int64_t> limits_of(const Type& integer) {
  const std::int64_t most = integer.width == Width::int16   ? INT16_MAX
                            : integer.width == Width::int32 ? INT32_MAX
                                                            : INT64_MAX;
  return {-most - 1, most};
}

bool always_fits(const Type& from, const Type& to) {
  if (from == to) return true;
  if (from.kind == Kind::array && same_family(from, to))
    return always_fits(from.element(), to.element());
  if (!is_exact_number(from.kind) || !is_exact_number(to.kind)) return false;
  const auto source = as_decimal(from);
  const auto target = to.kind == Kind::integer ? Type::decimal(18, 0) : to;
  return source.scale <= target.scale &&
         source.precision - source.scale <= target.precision - target.scale;
}

}  // namespace pactline::core
