#pragma once

#include <expected>

#include "files/records.hpp"

namespace pactline::core {

struct JsonMember {
  std::string key;
  RawCell::Form form = RawCell::Form::null;
  std::string text;  // A string's has no quotes. Anything else is as it was written.
};

/// The members of a JSON object, in their order and with any repeats. On failure, says what is
/// wrong with the text.
std::expected<void, std::string> split_object(std::string_view text,
                                              std::vector<JsonMember>& members);

}  // namespace pactline::core
