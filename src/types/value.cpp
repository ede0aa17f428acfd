#include "pactline/core/value.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "base/overloaded.hpp"
#include "pactline/core/temporal.hpp"

namespace pactline::core {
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

/// Whether a whole number lies exactly halfway between two doubles: its odd part has 54 bits.
bool is_between_doubles(std::string_view text) {
  const auto numeral = parse_numeral(text).value();
  if (numeral.exponent < 0 || numeral.exponent > 23) return false;
  UInt128 odd = std::stoull(numeral.digits) * (power_of_ten(numeral.exponent) >> numeral.exponent);
  while (odd % 2 == 0) odd /= 2;
  return odd >> 53 == 1;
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
  if (size == 0) return "0";
  const auto form =
      size >= 1e-4 && size < 1e15 ? std::chars_format::fixed : std::chars_format::scientific;
  std::array<char, 32> buffer{};
  std::string text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number, form).ptr);
  // PostgreSQL takes no digits that need a tie to be broken, as those of 1e23 do.
  for (int places = 0;
       size >= 1e15 && (std::strtod(text.c_str(), nullptr) != number || is_between_doubles(text));
       ++places) {
    text.assign(buffer.data(),
                std::to_chars(buffer.begin(), buffer.end(), number, form, places).ptr);
  }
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

}  // namespace pactline::core
