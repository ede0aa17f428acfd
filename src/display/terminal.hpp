#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "pactline/core/text.hpp"

namespace pactline::core {

enum class Style { bold, dim, red, green, yellow, blue };

/// Standard output, standard error, or a string.
class Stream {
 public:
  explicit Stream(std::FILE* file);
  explicit Stream(std::string& text) : text_(&text) {}

  [[nodiscard]] bool is_terminal() const { return is_terminal_; }
  [[nodiscard]] std::size_t width() const;
  /// Plain text unless this is a terminal and NO_COLOR is not set.
  [[nodiscard]] std::string paint(Style style, std::string_view text) const;
  void write(std::string_view text) const;
  void line(std::string_view text = "") const;

 private:
  std::FILE* file_ = nullptr;
  std::string* text_ = nullptr;
  bool is_terminal_ = false;
  bool has_colour_ = false;
};

/// Lays rows out in columns. The rows that it has measured set the widths.
class Table {
 public:
  /// One letter for each column: `l` or `r`, for its alignment.
  explicit Table(std::string alignments)
      : alignments_(std::move(alignments)), widths_(alignments_.size()) {}

  void measure(const Names& cells);
  [[nodiscard]] std::string format(const Names& cells) const;
  /// Measures the rows, and then formats them.
  [[nodiscard]] Names lay_out(const std::vector<Names>& rows);

 private:
  std::string alignments_;
  std::vector<std::size_t> widths_;
};

}  // namespace pactline::core
