#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace pactline::core {

/// A section of docs/reference/diagnostics.md.
struct CodeEntry {
  std::string id;
  std::string title;
  std::string text;  // Plain, with links spelt out.
};

bool looks_like_code(std::string_view word);
/// Nothing if there is no such code. Its case does not matter.
std::optional<CodeEntry> explain_code(std::string_view id);

}  // namespace pactline::core
