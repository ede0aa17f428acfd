#pragma once

#include "types/decimal.hpp"

/// Functions whose results are rarely exact. Each is rounded half away from zero to `scale`, and
/// throws ValueError where there is no result, or it has more than 38 digits.
namespace pactline {

/// Of `a / b`.
Decimal square_root(Decimal a, Decimal b, int scale);
Decimal exponential(Decimal x, int scale);
Decimal natural_log(Decimal x, int scale);
Decimal common_log(Decimal x, int scale);
Decimal power(Decimal base, Decimal exponent, int scale);

}  // namespace pactline
