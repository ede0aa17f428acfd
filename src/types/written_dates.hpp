#pragma once

#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <string_view>

#include "pactline/core/temporal.hpp"

/// Dates and times as people and their programs write them.
namespace pactline::core {

enum class DayOrder { day_first, month_first };

/// What a text says, which may not be a day of the calendar.
struct WrittenDate {
  int year = 0;
  int month = 0;
  int day = 0;
  bool has_open_order = false;  // As in `03/04/2026`. Then `day` is the first number.
  bool has_short_year = false;
  std::int64_t time = 0;
  std::optional<std::int64_t> offset;

  /// Nothing if there is no such day.
  [[nodiscard]] std::optional<DateTime> in_order(DayOrder order) const;
};

/// `25.03.2026`, `2026/3/25 9:30`, `Wed, March 25th, 2026 1:05 PM UTC`, `20260325`.
std::optional<WrittenDate> scan_date(std::string_view text);
/// `9:30`, `1:05:09 pm`, `13:00:00,25`. Only `time` and `offset` are set.
std::optional<WrittenDate> scan_time(std::string_view text);

/// A `date_format`, written as `%d/%m/%Y` or as `DD/MM/YYYY`.
class DatePattern {
 public:
  /// On failure, says what is wrong with it.
  static std::expected<DatePattern, std::string> parse(std::string_view text);

  /// A text may have a time where the pattern has none, and the other way round.
  [[nodiscard]] std::optional<WrittenDate> scan(std::string_view text) const;
  /// Nothing if the year comes first.
  [[nodiscard]] std::optional<DayOrder> order() const;
  [[nodiscard]] bool has_short_year() const { return directives_.contains("%y"); }
  /// Whether `2026-03-04` is April, so that no text can be read without the pattern.
  [[nodiscard]] bool contradicts_iso() const { return fields_ == "ydm"; }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::string directives_;  // As `strptime` has them.
  std::string fields_;      // `d`, `m` and `y`, in their order.
};

}  // namespace pactline::core
