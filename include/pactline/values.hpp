#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "pactline/decimal.hpp"

/// The types that a column can have, beside the standard library's.
namespace pactline {

/// SQL's `date`. `std::chrono::sys_days` and `local_days` are dates too.
using Date = std::chrono::year_month_day;
/// `time`: a time of day.
using Time = std::chrono::hh_mm_ss<std::chrono::microseconds>;
/// `timestamp`: what a clock on some wall shows.
using Timestamp = std::chrono::local_time<std::chrono::microseconds>;
/// `timestamptz`: one moment, all over the world.
using Instant = std::chrono::sys_time<std::chrono::microseconds>;
/// `interval`, in months, days and microseconds.
using core::Interval;
/// `binary`
using Bytes = std::vector<std::byte>;

/// `uuid`, as 36 characters. Those that Pactline gives are in lower case.
struct Uuid {
  std::string text;
  auto operator<=>(const Uuid&) const = default;
};

/// `json`, as its text.
struct Json {
  std::string text;
};

namespace detail {

/// A string literal as a template's argument.
template <std::size_t Size>
struct Word {
  consteval Word(const char (&literal)[Size]) {
    for (std::size_t at = 0; at < Size; ++at) letters[at] = literal[at];
  }
  char letters[Size]{};
};

[[noreturn]] void this_text_is_not_one_of_the_allowed_values(std::string_view text);

}  // namespace detail

/// A string that is one of a few: `OneOf<"paid", "cancelled">`. A literal that is none of them does
/// not compile, even in a comparison. By default it is the first.
template <detail::Word... Words>
class OneOf {
 public:
  static constexpr std::array<std::string_view, sizeof...(Words)> allowed{Words.letters...};

  constexpr OneOf() = default;
  consteval OneOf(const char* literal) : OneOf(std::string_view(literal)) {}
  /// Throws ValueError for any other text.
  constexpr explicit OneOf(std::string_view wanted) {
    while (allowed[index_] != wanted) {
      if (++index_ == allowed.size()) detail::this_text_is_not_one_of_the_allowed_values(wanted);
    }
  }

  [[nodiscard]] constexpr std::string_view text() const { return allowed[index_]; }
  /// They sort as their text does.
  constexpr std::strong_ordering operator<=>(const OneOf& other) const {
    return text() <=> other.text();
  }
  constexpr bool operator==(const OneOf&) const = default;

 private:
  std::size_t index_ = 0;
};

}  // namespace pactline
