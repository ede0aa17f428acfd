#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace pactline::core {

/// A number as people write it, such as `(1.234,50)`, in the form that `parse` reads: `-1234.50`.
/// Nothing if it is no number when `decimal_mark`, `.` or `,`, comes before its fraction.
std::optional<std::string> standard_number(std::string_view text, char decimal_mark);

/// Whether a number in the standard form could be one with a point between thousands: `1.234`.
constexpr bool may_have_thousands_point(std::string_view text) {
  return text.size() >= 5 && text[text.size() - 4] == '.';
}

/// Whether it would be a number without what stands before or after it: `$5`, `12 kg`, `7%`.
bool has_unit(std::string_view text);

}  // namespace pactline::core
