#pragma once

#include <compare>
#include <concepts>
#include <iosfwd>
#include <string>
#include <string_view>

#include "pactline/core/value.hpp"

namespace pactline {

namespace detail {

/// Each gives the units of a `decimal(precision, scale)`, or throws ValueError.
core::Int128 fit_units(core::Decimal number, int precision, int scale, core::Rounding rounding);
core::Int128 parse_units(std::string_view text, int precision, int scale);

/// These throw ValueError past 38 digits, and for a division by zero.
core::Decimal exact_sum(core::Decimal a, core::Decimal b);
core::Decimal exact_product(core::Decimal a, core::Decimal b);
core::Decimal rounded_quotient(core::Decimal a, core::Decimal b, int scale);

template <class T>
concept Character = std::same_as<T, char> || std::same_as<T, wchar_t> || std::same_as<T, char8_t> ||
                    std::same_as<T, char16_t> || std::same_as<T, char32_t>;
template <class T>
concept Whole = std::integral<T> && !Character<T> && !std::same_as<T, bool>;

constexpr int larger(int a, int b) { return a > b ? a : b; }
constexpr int capped(int digits) {
  return digits > core::max_precision ? core::max_precision : digits;
}

}  // namespace detail

/// An exact number of `Precision` digits, of which `Scale` follow the point: SQL's
/// `decimal(Precision, Scale)`. Only `rounded` and `divided_by` ever round. Anything else that
/// would lose a digit throws ValueError, or does not compile.
template <int Precision, int Scale>
class Decimal {
  static_assert(1 <= Precision && Precision <= core::max_precision && 0 <= Scale &&
                    Scale <= Precision,
                "a Decimal has a precision from 1 to 38, and a scale from 0 to that");

 public:
  /// Zero.
  constexpr Decimal() = default;
  /// `"125.50"`. There is no constructor from a double, which could not say that exactly.
  explicit Decimal(std::string_view text) : units_(detail::parse_units(text, Precision, Scale)) {}
  template <std::size_t Size>
  Decimal(const char (&text)[Size]) : Decimal(std::string_view(text)) {}
  Decimal(detail::Whole auto whole) : Decimal(core::Decimal{whole}) {}
  /// Implicit only if every value of the other type fits.
  template <int P, int S>
  explicit(S > Scale || P - S > Precision - Scale) Decimal(Decimal<P, S> other)
      : Decimal(other.number()) {}
  explicit Decimal(core::Decimal exact, core::Rounding rounding = core::Rounding::exact)
      : units_(detail::fit_units(exact, Precision, Scale, rounding)) {}

  /// Its units and its scale.
  [[nodiscard]] core::Decimal number() const { return {units_, Scale}; }
  /// With all of its places: `80.00`.
  [[nodiscard]] std::string to_string() const { return core::to_string(number()); }
  /// The nearest one.
  [[nodiscard]] double to_double() const { return core::to_double(number()); }

  /// Half away from zero, as a cast in SQL does.
  template <int P, int S>
  [[nodiscard]] Decimal<P, S> rounded() const {
    return Decimal<P, S>(number(), core::Rounding::half_away_from_zero);
  }

  /// The exact quotient, rounded once in the same way.
  template <int P, int S, int DivisorPrecision, int DivisorScale>
  [[nodiscard]] Decimal<P, S> divided_by(Decimal<DivisorPrecision, DivisorScale> divisor) const {
    return Decimal<P, S>(detail::rounded_quotient(number(), divisor.number(), S));
  }
  template <int P, int S>
  [[nodiscard]] Decimal<P, S> divided_by(detail::Whole auto divisor) const {
    return divided_by<P, S>(Decimal<20, 0>(divisor));
  }

  Decimal operator-() const { return Decimal(core::Decimal{-units_, Scale}); }
  Decimal& operator+=(Decimal other) {
    return *this = Decimal(detail::exact_sum(number(), other.number()));
  }
  Decimal& operator-=(Decimal other) { return *this += -other; }

  /// Numbers of any two types compare by value.
  template <int P, int S>
  bool operator==(Decimal<P, S> other) const {
    return number() == other.number();
  }
  template <int P, int S>
  std::strong_ordering operator<=>(Decimal<P, S> other) const {
    return number() <=> other.number();
  }
  bool operator==(const Decimal&) const = default;
  bool operator==(detail::Whole auto whole) const { return number() == core::Decimal{whole}; }
  std::strong_ordering operator<=>(detail::Whole auto whole) const {
    return number() <=> core::Decimal{whole};
  }

 private:
  core::Int128 units_ = 0;
};

/// A sum, a difference or a product is exact, in a type with room for it up to 38 digits.
template <int P1, int S1, int P2, int S2>
auto operator+(Decimal<P1, S1> a, Decimal<P2, S2> b) {
  constexpr int scale = detail::larger(S1, S2);
  constexpr int precision = detail::capped(detail::larger(P1 - S1, P2 - S2) + 1 + scale);
  return Decimal<precision, scale>(detail::exact_sum(a.number(), b.number()));
}

template <int P1, int S1, int P2, int S2>
auto operator-(Decimal<P1, S1> a, Decimal<P2, S2> b) {
  return a + -b;
}

template <int P1, int S1, int P2, int S2>
auto operator*(Decimal<P1, S1> a, Decimal<P2, S2> b) {
  return Decimal<detail::capped(P1 + P2), S1 + S2>(detail::exact_product(a.number(), b.number()));
}

template <int P, int S>
auto operator+(Decimal<P, S> a, detail::Whole auto whole) {
  return a + Decimal<20, 0>(whole);
}

template <int P, int S>
auto operator-(Decimal<P, S> a, detail::Whole auto whole) {
  return a - Decimal<20, 0>(whole);
}

template <int P, int S>
auto operator*(Decimal<P, S> a, detail::Whole auto whole) {
  return a * Decimal<20, 0>(whole);
}

template <int P, int S>
auto operator*(detail::Whole auto whole, Decimal<P, S> a) {
  return a * whole;
}

/// As `to_string` has it.
template <class Traits, int P, int S>
auto& operator<<(std::basic_ostream<char, Traits>& out, Decimal<P, S> number) {
  return out << number.to_string();
}

}  // namespace pactline
