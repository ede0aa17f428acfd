#pragma once

#include <array>

#include "pactline/core/decimal.hpp"

/// Functions whose results are rarely exact. Each is rounded half away from zero to `scale`, and
/// throws ValueError where there is no result, or it has more than 38 digits.
namespace pactline::core {

struct Sums {
  Decimal divisor;
  Decimal count;
  Decimal total;
  std::array<Decimal, 3> squares;  // In parts.
};

/// (count × squares − total²) / divisor, or the root of that.
Decimal spread(const Sums& sums, bool takes_root, int scale);
Decimal square_root(Decimal x, int scale);
Decimal exponential(Decimal x, int scale);
Decimal natural_log(Decimal x, int scale);
Decimal common_log(Decimal x, int scale);
Decimal power(Decimal base, Decimal exponent, int scale);

}  // namespace pactline::core
