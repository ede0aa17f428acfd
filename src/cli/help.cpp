#include "cli/help.hpp"

#include <algorithm>
#include <array>

#include "artifacts/code_manual.hpp"
#include "artifacts/manual.hpp"
#include "cli/arguments.hpp"
#include "cli/output.hpp"
#include "cli/usage.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core::cli {
namespace {

struct ManualSection {
  std::string_view name;  // Of its folder under docs.
  std::string_view heading;
};

/// In reading order. The last one takes the pages that are in none of the other folders.
constexpr std::array<ManualSection, 5> manual_sections{{{"getting-started", "Getting started"},
                                                        {"guides", "Guides"},
                                                        {"concepts", "Concepts"},
                                                        {"reference", "Reference"},
                                                        {"", "More"}}};

const ManualSection& manual_section_of(const embedded::ManualPage& page) {
  const auto* section = find_named(manual_sections, page.section);
  return section != nullptr ? *section : manual_sections.back();
}

Help help_overview() {
  Help help{usage_text("") + "\nTOPICS (`pactline help TOPIC` prints that page of the manual):\n"};
  for (const auto& section : manual_sections) {
    std::string lines;
    for (const auto& page : embedded::manual) {
      if (&manual_section_of(page) != &section) continue;
      help.topics.push_back({std::string(page.name), title_of(page)});
      lines += fmt("    {:<25} {}\n", page.name, help.topics.back().title);
    }
    if (!lines.empty()) help.text += fmt("  {}\n{}", section.heading, lines);
  }
  return help;
}

/// A subject is often a word of a topic's name, as `csv` is of `load-csv`.
std::string suggest_help_subject(const std::string& subject) {
  const auto known = help_subjects();
  Names likely;
  for (const auto& name : known) {
    if (has_name(words_of(name), subject)) likely.push_back(name);
  }
  if (const auto close = nearest(subject, known); close && likely.empty()) likely.push_back(*close);
  return likely.empty() ? "`pactline help` lists the commands and the topics"
                        : fmt("did you mean `{}`?", join(likely, "` or `"));
}

}  // namespace

Names help_subjects() {
  auto subjects = names_of(command_choices());
  subjects.append_range(names_of(embedded::manual));
  return subjects;
}

void print_help(const std::string& subject, Output& output) {
  if (subject.empty()) return output.help(help_overview());
  if (looks_like_code(subject)) return print_code_entry(subject, output);
  const auto commands = command_choices();
  if (const auto* command = find_named(commands, subject))
    return output.help({usage_text(command->name)});
  if (const auto* page = find_manual_page(subject))
    return output.help({for_terminal(page->text, *page)});
  const auto name = without_value(subject);
  fail(code::wrong_usage, {}, fmt("there is no command or help topic `{}`", name),
       suggest_help_subject(name));
}

void print_code_entry(const std::string& id, Output& output) {
  if (const auto entry = explain_code(id)) return output.code_entry(*entry);
  fail(code::wrong_usage, {}, fmt("there is no code `{}`", id),
       "`pactline help diagnostics` lists the codes");
}

}  // namespace pactline::core::cli
