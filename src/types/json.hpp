#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pactline::core {

/// A JSON value with the meaning of PostgreSQL's jsonb: numbers are exact, an object's keys are
/// sorted by length and then by bytes, and the last of a repeated key wins.
struct Json {
  enum class Shape { null, boolean, number, string, array, object };

  /// Throws ValueError.
  static Json parse(std::string_view text);
  static std::string quote(std::string_view text);

  [[nodiscard]] std::string dump() const;
  /// Null if it is not an object with that key.
  [[nodiscard]] const Json* find(std::string_view key) const;
  [[nodiscard]] bool is_scalar() const { return shape < Shape::array; }
  [[nodiscard]] bool equals(const Json& other) const;
  [[nodiscard]] bool contains(const Json& other) const;

  Shape shape = Shape::null;
  std::string text;               // Of a scalar. A string's has no quotes.
  std::vector<std::string> keys;  // Of an object, one for each item.
  std::vector<Json> items;
};

}  // namespace pactline::core
