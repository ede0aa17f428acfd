#include "files/reading_notes.hpp"

#include <algorithm>

#include "files/column_names.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

std::string listed(std::span<const std::string> names) {
  constexpr std::size_t most_shown = 20;
  const auto shown = std::min(names.size(), most_shown);
  return fmt("`{}`{}", join(names.first(shown), "`, `"),
             shown < names.size() ? fmt(" and {} more", names.size() - shown) : "");
}

}  // namespace

void ReadingNotes::add(const std::string& file, const Skipped& skipped,
                       const Conventions& conventions) {
  skipped_.title_rows += skipped.title_rows;
  skipped_.empty_rows += skipped.empty_rows;
  skipped_.repeated_headers += skipped.repeated_headers;
  skipped_.spaces_after_delimiters |= skipped.spaces_after_delimiters;
  for (const auto& name : skipped.extra_columns) {
    if (extra_columns_.insert(simplified(name)).second) skipped_.extra_columns.push_back(name);
  }
  if (files_++ == 0) skipped_.absent_columns = skipped.absent_columns;
  std::erase_if(skipped_.absent_columns, [&](const std::string& name) {
    return !std::ranges::contains(skipped.absent_columns, name);
  });
  for (const auto& finding : conventions.findings()) {
    findings_[finding].push_back(file);
    require_no_doubt(finding.first);
  }
}

void ReadingNotes::require_no_doubt(const std::string& column) const {
  const auto assumed = findings_.find({column, Convention::assumed_points});
  const auto commas = findings_.find({column, Convention::decimal_commas});
  if (assumed == findings_.end() || commas == findings_.end()) return;
  refuse_file(assumed->second.front(), 0,
              fmt("has a column `{}` that reads two ways, and {} has decimal commas in it", column,
                  commas->second.front()),
              R"(set `decimal_separator` on the asset, to "." or ",")", code::ambiguous_column);
}

std::vector<Diagnostic> ReadingNotes::diagnostics(const std::string& path) const {
  std::vector<Diagnostic> notes;
  const auto note = [&](Code code, Severity severity, const std::string& message,
                        std::string hint) {
    notes.push_back({.code = code,
                     .message = fmt("{}: {}", path, message),
                     .hint = std::move(hint),
                     .severity = severity,
                     .data_file = path});
  };
  if (const auto things = skipped_things(); !things.empty())
    note(code::skipped_input, Severity::note, "skipped " + join(things, "; "), "");
  if (const auto& absent = skipped_.absent_columns; !absent.empty()) {
    const auto close = nearest(absent.front(), skipped_.extra_columns);
    note(code::skipped_input, Severity::warning, "no line has " + listed(absent),
         close ? fmt("some have `{}`: is one of them misspelt?", *close)
               : "a key that is missing is null; `min_rows` in the contract refuses an empty file");
  }
  for (const auto& [finding, files] : findings_) {
    if (finding.second == Convention::assumed_points) continue;  // That is the standard form.
    const auto* how = finding.second == Convention::day_first     ? "with the day first"
                      : finding.second == Convention::month_first ? "with the month first"
                                                                  : "with decimal commas";
    note(code::settled_column, Severity::note,
         fmt("read `{}` {}{}", finding.first, how,
             files.size() < files_ ? ", in " + listed(files) : ""),
         "");
  }
  return notes;
}

Names ReadingNotes::skipped_things() const {
  Names things;
  if (skipped_.title_rows > 0)
    things.push_back(counted(skipped_.title_rows, "row") + " above the header");
  if (skipped_.repeated_headers > 0)
    things.push_back(counted(skipped_.repeated_headers, "repeat") + " of the header");
  if (skipped_.empty_rows > 0) things.push_back(counted(skipped_.empty_rows, "empty row"));
  if (!skipped_.extra_columns.empty())
    things.push_back(
        fmt("columns that are not in the contract ({})", listed(skipped_.extra_columns)));
  if (skipped_.spaces_after_delimiters) things.emplace_back("the space after each delimiter");
  return things;
}

}  // namespace pactline::core
