#pragma once

#include <optional>
#include <string>

#include "pactline/core/decimal.hpp"

namespace pactline::core {

/// A template of `to_char` for a number, such as `FM9,990.00`.
struct NumberFormat {
  /// Nothing if it has other patterns than `FM`, `9`, `0`, `,` and `.`, or has them out of place.
  static std::optional<NumberFormat> parse(std::string_view text);

  [[nodiscard]] std::string format(Decimal number) const;

  bool trims = false;
  std::string whole;
  std::string fraction;
};

}  // namespace pactline::core
