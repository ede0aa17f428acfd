#pragma once

#include <array>
#include <functional>

#include "files/records.hpp"

namespace pactline {

/// What the cells of one column show about two ways to read them.
struct Evidence {
  /// Some cells of the column, and the first of them.
  struct Cells {
    void add(std::string_view cell, std::int64_t at);

    std::int64_t count = 0;
    std::string text;
    std::int64_t line = 0;
  };

  /// The way that the whole column allows, if that is just one.
  [[nodiscard]] std::optional<std::size_t> only_way() const;

  std::array<Cells, 2> one_way;  // Those that can be read in only the first way, or the second.
  Cells two_way;                 // Those that give another value in each.
};

/// How a file writes its numbers and dates, column by column. It is found out only when a cell
/// depends on it, by a pass of its own over the file, so that a plain file is read once.
class Conventions {
 public:
  using Opener = std::function<std::unique_ptr<Records>()>;

  /// A column of unknown type may hold either.
  Conventions(const FileInput& input, Fields fields, Opener open);

  /// `.` or `,`. Throws if that cannot be told, and some value depends on it.
  char decimal_separator(std::size_t column);
  /// The same for a cell like `1.234`. A few plain numbers are enough to settle that.
  bool has_decimal_points(std::size_t column);
  /// Throws like `decimal_separator`.
  DayOrder day_order(std::size_t column);

  /// What was settled by the cells, as `column: how`.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> findings() const;

 private:
  struct Column {
    Evidence numbers;                // With a decimal point, or a decimal comma.
    Evidence dates;                  // Day first, or month first.
    bool has_two_way_comma = false;  // `1,234`
    bool has_two_way_point = false;
    bool has_two_way_fraction = false;  // Other than `1,000`.
    std::optional<char> separator;
    std::optional<DayOrder> order;
    std::string finding;
  };

  void survey_until(const std::function<bool()>& knows_enough);
  void survey_number(Column& column, std::string_view text) const;
  void survey_date(Column& column, std::string_view text) const;
  [[nodiscard]] std::optional<char> likely_separator(std::size_t column) const;
  [[noreturn]] void refuse(std::size_t column, const Evidence& evidence,
                           const std::array<std::string_view, 2>& ways, std::string hint) const;

  std::string file_;
  CellStyle style_;
  Fields fields_;
  std::vector<Column> columns_;
  Opener open_;
  std::unique_ptr<Records> records_;
  Record record_;
  bool suggests_commas_ = false;
  bool is_complete_ = false;
};

}  // namespace pactline
