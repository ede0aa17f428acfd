#pragma once

#include <array>
#include <functional>

#include "files/evidence.hpp"
#include "files/records.hpp"

namespace pactline::core {

/// How a column of one file was read, where its cells could have meant something else.
enum class Convention { day_first, month_first, decimal_commas, assumed_points };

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

  /// By the name of the column.
  [[nodiscard]] std::vector<std::pair<std::string, Convention>> findings() const;

 private:
  struct Column {
    NumberEvidence numbers;
    DateEvidence dates;
    std::optional<char> separator;
    std::optional<DayOrder> order;
    std::optional<Convention> finding;
  };

  void survey_until(const std::function<bool()>& knows_enough);
  [[nodiscard]] NumberEvidence::Context context_of(const Column& column) const;
  [[noreturn]] void refuse(std::size_t column, const Evidence& evidence,
                           const std::array<std::string_view, 2>& ways, std::string hint) const;

  std::string file_;
  CellStyle style_;
  Fields fields_;
  std::vector<Column> columns_;
  Opener open_;
  std::unique_ptr<Records> records_;
  Record record_;
  bool has_semicolons_ = false;
  bool is_complete_ = false;
};

}  // namespace pactline::core
