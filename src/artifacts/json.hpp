#pragma once

#include <nlohmann/json.hpp>

#include <string>

#include "base/unicode.hpp"

namespace pactline::core {

/// A JSON or YAML document in the making. Its keys keep their order.
using Document = nlohmann::ordered_json;

/// On one line, unless it has an `indent`.
inline std::string to_json_text(const Document& document, int indent = -1) {
  return with_controls_escaped(
      document.dump(indent, ' ', false, Document::error_handler_t::replace));
}

inline void set_if_given(Document& object, const char* key, const std::string& text) {
  if (!text.empty()) object[key] = text;
}

}  // namespace pactline::core
