#include "artifacts/manual.hpp"

#include <re2/re2.h>

#include <filesystem>

#include "pactline/core/format.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core {
namespace {

std::string spell_out_link(const std::string& text, const std::string& target,
                           const embedded::ManualPage& from) {
  if (target.contains("://")) return fmt("{} ({})", text, target);
  const std::filesystem::path file = target.substr(0, target.find('#'));
  const auto* page = file.extension() == ".md" ? find_manual_page(file.stem().string()) : nullptr;
  if (file.empty() || page == &from) return text;
  if (page != nullptr) return fmt("{} (`pactline help {}`)", text, page->name);
  const auto path = (std::filesystem::path("docs") / from.section / file).lexically_normal();
  return fmt("{} ({} in Pactline's repository)", text, path.string());
}

}  // namespace

const embedded::ManualPage* find_manual_page(std::string_view topic) {
  return find_named(embedded::manual, topic);
}

std::string title_of(const embedded::ManualPage& page) {
  static const RE2 heading("(?m)^# (.*)");
  std::string title(page.name);
  RE2::PartialMatch(page.text, heading, &title);
  return title;
}

std::string for_terminal(std::string_view markdown, const embedded::ManualPage& page) {
  // Code is matched so that it can be skipped: a C++ lambda, `[&](int)`, looks like a link.
  static const RE2 next_markup(R"((?s)(.*?)(?:(```.*?```|``.*?``|`[^`]*`)|<!--.*?-->\n?|)"
                               R"(!?\[((?:[^\[\]`]|`[^`]*`)+)\]\(([^\s)]+)\)))");
  std::string result;
  std::string prose;
  std::string code_text;
  std::string link_text;
  std::string target;
  while (RE2::Consume(&markdown, next_markup, &prose, &code_text, &link_text, &target)) {
    result += prose + code_text;
    if (!target.empty()) result += spell_out_link(link_text, target, page);
  }
  return result.append(markdown);
}

}  // namespace pactline::core
