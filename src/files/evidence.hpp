#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace pactline::core {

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

/// The first way is with the day first.
struct DateEvidence : Evidence {
  void add(std::string_view text, std::int64_t line);
};

/// The first way is with a decimal point.
struct NumberEvidence : Evidence {
  /// What else speaks for one or the other.
  struct Context {
    bool has_semicolons = false;
    bool has_points = false;  // Another column is sure of them.
    bool has_commas = false;
  };

  void add(std::string_view text, std::int64_t line);
  /// Whether enough plain numbers have come that no later cell can make `1.234` mean 1234.
  [[nodiscard]] bool is_plain() const;
  /// Adds what it shows to the context of a column, which is `other`.
  void inform(Context& context, const NumberEvidence& other) const;
  /// `.` or `,`. Nothing if that cannot be told. docs/reference/reading-files.md has the rules.
  [[nodiscard]] std::optional<char> separator(const Context& context) const;

  bool is_integer = false;
  bool has_text = false;

 private:
  // Whether there are cells like these.
  bool has_bare_ = false;             // 500
  bool has_comma_group_ = false;      // 1,234
  bool has_point_group_ = false;      // 1.234
  bool has_whole_group_ = false;      // 1.000
  bool has_broken_group_ = false;     // 1.234 or 1,234, which is whole only as thousands
  bool has_point_thousands_ = false;  // 1.234,5
};

}  // namespace pactline::core
