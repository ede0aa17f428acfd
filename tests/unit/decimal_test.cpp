#include "pactline/core/decimal.hpp"

#include <gtest/gtest.h>

#include <random>

namespace pactline::core {
namespace {

Decimal number(std::string_view text) {
  const auto numeral = parse_numeral(text).value();
  return to_decimal(numeral, std::max(-numeral.exponent, 0), Rounding::exact).value();
}

std::string text(const std::optional<Decimal>& result) {
  return result ? to_string(*result) : "none";
}

constexpr std::string_view largest = "99999999999999999999999999999999999999";

TEST(Decimal, ReadsAndPrints) {
  EXPECT_EQ(text(number("-000.050")), "-0.050");
  EXPECT_EQ(text(number("1.5e3")), "1500");
  EXPECT_EQ(text(number(largest)), largest);
  EXPECT_EQ(text(number("10000000000000000000")), "10000000000000000000");
  for (const auto* bad : {"", ".", "1,5", "1e", "1e1000", "--1", "0x1", "NaN", "1 2"})
    EXPECT_FALSE(parse_numeral(bad)) << bad;
}

TEST(Decimal, RoundsOnlyAsTold) {
  EXPECT_EQ(text(rescale(number("-2.675"), 2, Rounding::half_away_from_zero)), "-2.68");
  EXPECT_EQ(text(rescale(number("-2.675"), 2, Rounding::toward_zero)), "-2.67");
  EXPECT_EQ(text(rescale(number("-2.675"), 2, Rounding::exact)), "none");
  EXPECT_EQ(text(rescale(number("-0.1"), 0, Rounding::down)), "-1");
  EXPECT_EQ(text(rescale(number("-0.1"), 0, Rounding::up)), "0");
  EXPECT_EQ(text(round_to(number("150.0"), -2, Rounding::half_away_from_zero)), "200");
  EXPECT_EQ(text(to_decimal(*parse_numeral("5e-3"), 1, Rounding::half_away_from_zero)), "0.0");
  EXPECT_EQ(text(to_decimal(*parse_numeral("5e-2"), 1, Rounding::half_away_from_zero)), "0.1");
}

TEST(Decimal, StopsAt38Digits) {
  EXPECT_EQ(text(add(number(largest), number("1"))), "none");
  EXPECT_EQ(text(add(number(largest), number(largest))), "none");
  EXPECT_EQ(text(multiply(number(largest), number(largest))), "none");
  EXPECT_EQ(text(divide(number(largest), number("0.1"), 0)), "none");
  EXPECT_GT(number(largest), number("0.001"));
}

TEST(Decimal, DividesPast128Bits) {
  EXPECT_EQ(text(divide(number("33333333333333333333333333333333333333"), number(largest), 38)),
            "0.33333333333333333333333333333333333333");
  EXPECT_EQ(text(divide(number("-2000000000.00"), number("3.00"), 10)), "-666666666.6666666667");
  EXPECT_EQ(text(divide(number("2.99999"), number("2"), 0)), "1");
}

TEST(Decimal, AQuotientIsWithinHalfAUnit) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  const auto any = [&] {
    const auto units = static_cast<std::int64_t>(random()) >> (24 + random() % 39);
    return Decimal{units == 0 ? 1 : units, static_cast<int>(random() % 6)};
  };
  for (int i = 0; i < 20'000; ++i) {
    const auto a = any();
    const auto b = any();
    const auto quotient = *divide(a, b, static_cast<int>(random() % 8));
    const auto times_b = [&](int tenths) {
      return *multiply({quotient.units * 10 + tenths, quotient.scale + 1}, b);
    };
    ASSERT_LE(std::min(times_b(-5), times_b(5)), a);
    ASSERT_GE(std::max(times_b(-5), times_b(5)), a);
  }
}

TEST(Decimal, TakesFifteenDigitsOfADouble) {
  EXPECT_EQ(text(from_double(0.1 + 0.2, 2, Rounding::exact)), "0.30");
  EXPECT_EQ(text(from_double(1.005, 2, Rounding::half_away_from_zero)), "1.01");
  EXPECT_EQ(text(from_double(1.005, 2, Rounding::exact)), "none");
  EXPECT_EQ(text(from_double(1e300, 2, Rounding::exact)), "none");
  EXPECT_EQ(to_double(number("0.1234567890123456789")), 0.1234567890123456789);
}

}  // namespace
}  // namespace pactline::core
