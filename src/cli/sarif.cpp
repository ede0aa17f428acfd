#include "cli/sarif.hpp"

#include <algorithm>

#include "artifacts/code_manual.hpp"
#include "artifacts/json.hpp"
#include "pactline/core/format.hpp"
#include "pactline/core/text.hpp"
#include "pactline/core/version.hpp"
#include "project/load.hpp"

namespace pactline::core::cli {
namespace {

std::string uri_of(const std::filesystem::path& path) {
  std::string uri = path.is_absolute() ? "file://" : "";
  for (const unsigned char c : path.lexically_normal().generic_string()) {
    const bool is_plain =
        std::isalnum(c) != 0 || std::string_view("/-._~").contains(static_cast<char>(c));
    uri += is_plain ? std::string(1, static_cast<char>(c)) : fmt("%{:02X}", int{c});
  }
  return uri;
}

/// Some viewers drop a result with no place, so the project's file stands in.
Document location_of(const Span& span, const std::filesystem::path& folder) {
  Document location{
      {"artifactLocation",
       {{"uri", uri_of(folder / (span.file ? span.file->name : project_file_name))}}}};
  if (!span.file) return {{"physicalLocation", location}};
  const auto begin = position_of(span);
  const auto end =
      position_of({span.file, std::min(std::max(span.begin, span.end), span.file->text.size())});
  location["region"] = {{"startLine", begin.line},
                        {"startColumn", begin.column},
                        {"endLine", end.line},
                        {"endColumn", end.column}};
  return {{"physicalLocation", location}};
}

Document rule_of(const std::string& id) {
  const auto entry = explain_code(id).value_or(CodeEntry{id, id, id});
  return {{"id", id},
          {"shortDescription", {{"text", entry.title}}},
          {"fullDescription", {{"text", entry.text}}},
          {"help", {{"text", entry.text}}}};
}

/// In a message, brackets would make a link.
std::string message_of(const Diagnostic& diagnostic) {
  const auto text =
      diagnostic.message + (diagnostic.hint.empty() ? "" : "\nhelp: " + diagnostic.hint);
  return replace_all(replace_all(text, "[", "\\["), "]", "\\]");
}

}  // namespace

std::string to_sarif(const std::vector<Diagnostic>& diagnostics,
                     const std::filesystem::path& folder) {
  Names ids;
  const auto results = map_to_vector(diagnostics, [&](const Diagnostic& diagnostic) {
    if (!std::ranges::contains(ids, diagnostic.code.id)) ids.emplace_back(diagnostic.code.id);
    return Document{{"ruleId", diagnostic.code.id},
                    {"ruleIndex", std::ranges::find(ids, diagnostic.code.id) - ids.begin()},
                    {"level", to_string(diagnostic.severity)},
                    {"message", {{"text", message_of(diagnostic)}}},
                    {"locations", Document::array({location_of(diagnostic.span, folder)})}};
  });
  const Document run{
      {"tool",
       {{"driver",
         {{"name", "Pactline"}, {"version", version()}, {"rules", map_to_vector(ids, rule_of)}}}}},
      {"columnKind", "unicodeCodePoints"},
      {"results", results}};
  return to_json_text({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                       {"version", "2.1.0"},
                       {"runs", Document::array({run})}},
                      2);
}

}  // namespace pactline::core::cli
