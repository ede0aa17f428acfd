#include "files/column_names.hpp"

#include <algorithm>

#include "base/unicode.hpp"
#include "files/records.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {

std::string simplified(std::string_view name) {
  auto simple = fold(composed(name));
  for (const auto* invisible : {"\u00A0", "\u200B", "\uFEFF"})
    simple = replace_all(simple, invisible, "");
  // MongoDB's `_id` is not `id`, and a survey's `q1_1` is not `q11`.
  std::string kept = strip(simple).starts_with('_') ? "_" : "";
  bool follows_gap = false;
  for (const char c : simple) {
    const bool is_gap = std::string_view(" \t\r\n_-").contains(c);
    if (follows_gap && is_digit(c) && !kept.empty() && is_digit(kept.back())) kept += '_';
    if (!is_gap) kept += c;
    follows_gap = is_gap;
  }
  return kept;
}

ColumnFinder::ColumnFinder(const Contract& contract) : size_(contract.columns.size()) {
  for (std::size_t at = 0; at < size_; ++at) {
    exact_.emplace(contract.columns[at].name, at);
    loose_.emplace(simplified(contract.columns[at].name), at);
  }
}

std::optional<std::size_t> ColumnFinder::find(std::string_view name) const {
  if (const auto exact = exact_.find(std::string(name)); exact != exact_.end())
    return exact->second;
  const auto loose = loose_.find(simplified(name));
  return name.empty() || loose == loose_.end() ? std::nullopt : std::optional(loose->second);
}

ColumnMatch::ColumnMatch(Names names, const ColumnFinder& finder)
    : names_(std::move(names)), matches_(finder.size()) {
  for (std::size_t at = 0; at < names_.size(); ++at) {
    if (const auto column = finder.find(names_[at])) matches_[*column].push_back(at);
  }
}

std::size_t ColumnMatch::found() const {
  return std::ranges::count_if(matches_, [](const auto& positions) { return !positions.empty(); });
}

Names ColumnMatch::extra() const {
  auto others = names_;
  for (const auto& positions : matches_) {
    for (const auto at : positions) others[at].clear();
  }
  std::erase(others, "");
  return others;
}

std::vector<std::size_t> ColumnMatch::positions(const Contract& contract, const std::string& file,
                                                std::int64_t line) const {
  Names missing;
  for (std::size_t at = 0; at < matches_.size(); ++at) {
    const auto& places = matches_[at];
    if (places.empty()) missing.push_back(contract.columns[at].name);
    if (places.size() < 2) continue;
    refuse_file(file, line,
                fmt("has two columns for `{}`: `{}` and `{}`", contract.columns[at].name,
                    names_[places[0]], names_[places[1]]),
                "rename or remove one");
  }
  if (missing.empty()) return map_to_vector(matches_, [](const auto& places) { return places[0]; });
  const auto close = nearest(missing.front(), extra());
  refuse_file(
      file, line,
      fmt("has no column `{}`, which contract {} needs", join(missing, "`, `"), contract.name),
      close                      ? fmt("it has `{}`: is one of them misspelt?", *close)
      : found() > 0 || line == 0 ? "add the column to the file, or remove it from the contract"
                                 : "start the file with a row of column names, and set `delimiter` "
                                   "if it is not `,`, `;`, `|` or a tab");
}

}  // namespace pactline::core
