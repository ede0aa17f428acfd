#pragma once

#include <expected>
#include <optional>
#include <string>
#include <string_view>

#include "pactline/core/temporal.hpp"
#include "pactline/core/value.hpp"

/// Values to and from text and other types. Bytes that a result needs go into `scratch`.
namespace pactline::core {

/// How much `parse` forgives.
enum class Reading {
  exact,  // Data: the text must name a value of the type, with nothing rounded or dropped.
  cast,   // A SQL cast: it rounds decimals, and drops the parts of a time that the type lacks.
};

/// On failure, says what is wrong with the text: `is not an integer`.
std::expected<Cell, std::string> parse(std::string_view text, const Type& type, Reading reading,
                                       std::string& scratch);
/// The same, with a value that owns its bytes.
std::expected<Value, std::string> parse_value(std::string_view text, const Type& type,
                                              Reading reading = Reading::exact);

/// As a date, a timestamp or a timestamptz.
std::expected<Cell, std::string> fit_date_time(const DateTime& read, Kind kind, Reading reading);

/// An integer or decimal as a value of an integer or decimal type, if it has one.
std::optional<Cell> fit_number(Decimal number, const Type& type, Rounding rounding);
/// The number in a cell that is not null.
Decimal exact_number(const Cell& integer_or_decimal);

/// Whether portable SQL has such a cast.
bool can_cast(Kind from, Kind to);
/// SQL's CAST. Throws ValueError.
Cell cast(const Cell& value, Kind from, const Type& to, std::string& scratch);

/// The 16 bytes of a uuid, and back.
std::string uuid_bytes(std::string_view text);
std::string uuid_text(std::string_view bytes);

}  // namespace pactline::core
