#include "artifacts/code_manual.hpp"

#include <re2/re2.h>

#include "artifacts/embedded.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core {

bool looks_like_code(std::string_view word) {
  static const RE2 shape(R"((?i)PM(CFG|PIPE|TYPE|SQL|PLAN|DATA|EXEC)\d+)");
  return RE2::FullMatch(word, shape);
}

std::optional<CodeEntry> explain_code(std::string_view id) {
  static const RE2 heading(R"(\n### (PM\w+): (.*)\n)");
  static const RE2 link(R"(\[([^\]]+)\]\(([\w-]+\.md)[^)]*\))");
  CodeEntry entry;
  for (auto rest = embedded::diagnostics_page;
       RE2::FindAndConsume(&rest, heading, &entry.id, &entry.title);) {
    if (!same_name(entry.id, id)) continue;
    entry.text = strip(rest.substr(0, rest.find("\n#")));
    RE2::GlobalReplace(&entry.text, link, R"(\1 (docs/\2))");
    return entry;
  }
  return std::nullopt;
}

}  // namespace pactline::core
