#include "types/value.hpp"

#include <charconv>
#include <cmath>

#include "base/overloaded.hpp"
#include "types/temporal.hpp"

namespace pactline {
namespace {

std::string format_count(std::int64_t count, Kind kind) {
  switch (kind) {
    case Kind::date: return format_date(count);
    case Kind::time: return format_time(count);
    case Kind::timestamp: return format_timestamp(count);
    case Kind::timestamptz: return format_timestamp(count) + "+00:00";
    default: return std::to_string(count);
  }
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : bytes) text.append({digits[byte >> 4], digits[byte & 15]});
  return text;
}

}  // namespace

Cell view(const Value& value) {
  return std::visit([](const auto& held) -> Cell { return held; }, value);
}

Value own(const Cell& cell) {
  return match(
      cell, [](std::string_view bytes) -> Value { return std::string(bytes); },
      [](auto held) -> Value { return held; });
}

std::string to_text(const Cell& cell, Kind kind) {
  return match(
      cell, [](Null) -> std::string { return "null"; },
      [](bool truth) -> std::string { return truth ? "true" : "false"; },
      [&](std::int64_t count) { return format_count(count, kind); },
      [](Decimal number) { return to_string(number); },
      [](double number) { return format_float(number); },
      [](Interval interval) { return to_string(interval); },
      [&](std::string_view bytes) {
        return kind == Kind::binary ? to_hex(bytes) : std::string(bytes);
      });
}

std::string format_float(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  const double size = std::abs(number);
  const bool plain = size == 0 || (size >= 1e-4 && size < 1e15);
  std::string text(32, '\0');
  const auto end = std::to_chars(text.data(), text.data() + text.size(), number,
                                 plain ? std::chars_format::fixed : std::chars_format::scientific);
  text.resize(end.ptr - text.data());
  return text;
}

std::weak_ordering compare(const Cell& a, const Cell& b) {
  return match(
      a,
      [&](double left) -> std::weak_ordering {
        const double right = std::get<double>(b);
        if (std::isnan(left) || std::isnan(right)) return std::isnan(left) <=> std::isnan(right);
        return (left > right) <=> (left < right);
      },
      [&]<class T>(T left) -> std::weak_ordering { return left <=> std::get<T>(b); });
}

}  // namespace pactline
