#pragma once

#include <expected>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "pactline/core/value.hpp"

/// An array's value is the text of a JSON array, in one fixed form: numbers and booleans are bare,
/// and every other element is a string.
namespace pactline::core {

/// Each as `to_text` prints it, so that equal elements have equal text.
using Elements = std::vector<std::optional<std::string>>;

/// The elements of an array, as text.
Elements elements_of(std::string_view array);
/// The same as values.
std::vector<Value> values_of(std::string_view array, const Type& element);
/// The array of these elements.
std::string array_of(const Elements& elements, Kind element);
/// A value as an element. Nothing for null.
std::optional<std::string> as_element(const Cell& value, Kind kind);

/// Reads `[1, null]` or PostgreSQL's `{1,NULL}`. On failure, says what is wrong with the text.
std::expected<std::string, std::string> parse_array(std::string_view text, const Type& element);
/// The same, with another way to read each element.
using ElementReader = std::function<std::expected<Value, std::string>(std::string_view)>;
std::expected<std::string, std::string> parse_array(std::string_view text, Kind element,
                                                    const ElementReader& read);

}  // namespace pactline::core
