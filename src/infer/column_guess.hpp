#pragma once

#include <set>

#include "files/cell_reader.hpp"
#include "infer/draft_contract.hpp"

namespace pactline::core {

/// Finds the narrowest type that keeps every cell of a column as it is meant.
class ColumnGuess {
 public:
  /// `field` has a type if the file states one. In CSV every cell is text; elsewhere, text is text
  /// on purpose.
  ColumnGuess(Field field, const CellStyle& style, bool is_all_text);

  void add(const RawCell& cell, CellReader& reader, std::size_t column);
  [[nodiscard]] DraftColumn result() const;
  [[nodiscard]] bool has_values() const { return values_ > 0; }

 private:
  /// Whether the cell looks like a value of the kind. Whether it is one is the reader's to say.
  [[nodiscard]] bool may_be(Kind kind, const RawCell& cell, std::string_view text) const;
  bool is_value(Kind kind, const RawCell& cell, CellReader& reader, std::size_t column);
  void note_digits(Decimal number);
  void note_places(std::string_view text);
  [[nodiscard]] bool may_be_labels() const;
  [[nodiscard]] bool is_credible(Kind kind) const;
  [[nodiscard]] Type best_type() const;
  [[nodiscard]] std::string remark_on_text() const;

  Field field_;
  bool is_all_text_;
  bool has_date_format_;
  bool is_money_;
  bool is_code_;
  std::vector<Kind> kinds_;  // That every cell so far fits, best first.
  std::int64_t values_ = 0;
  std::int64_t placeholder_cells_ = 0;
  bool has_json_ = false;  // A value that is not text.
  bool has_fraction_ = false;
  bool all_look_like_dates_ = true;
  int whole_digits_ = 0;
  int scale_ = 0;
  int significant_digits_ = 0;
  std::set<std::string> truth_words_;              // Folded.
  std::size_t fewest_places_ = std::string::npos;  // Among the fractions that are written as text.
  std::size_t most_padded_places_ = 0;             // Among those that end in a zero.
  std::set<std::string> placeholders_;             // Such as `N/A`.
  std::string doubt_;
};

}  // namespace pactline::core
