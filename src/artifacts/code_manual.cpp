#include "artifacts/code_manual.hpp"

#include <re2/re2.h>

#include "artifacts/manual.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core {

bool looks_like_code(std::string_view word) {
  static const RE2 shape(R"((?i)PM(CFG|PIPE|TYPE|SQL|PLAN|DATA|EXEC)\d+)");
  return RE2::FullMatch(word, shape);
}

std::optional<CodeEntry> explain_code(std::string_view id) {
  static const RE2 heading(R"(\n### (PM\w+): (.*)\n)");
  const auto& page = *find_manual_page("diagnostics");
  CodeEntry entry;
  for (auto rest = page.text; RE2::FindAndConsume(&rest, heading, &entry.id, &entry.title);) {
    if (!same_name(entry.id, id)) continue;
    entry.text = for_terminal(strip(rest.substr(0, rest.find("\n#"))), page);
    return entry;
  }
  return std::nullopt;
}

}  // namespace pactline::core
