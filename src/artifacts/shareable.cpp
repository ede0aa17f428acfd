#include "artifacts/shareable.hpp"

#include <algorithm>

#include "artifacts/code_manual.hpp"
#include "base/codes.hpp"
#include "base/format.hpp"

namespace pactline {

std::string shareable_message(std::string_view id, const std::string& message,
                              const std::string& node) {
  constexpr std::array only_counts{code::broken_contract.id, code::dropped_rows.id,
                                   code::quality_warning.id, code::already_published.id,
                                   code::commit_uncertain.id};
  if (std::ranges::contains(only_counts, id)) return message;
  const auto entry = explain_code(id);
  return (entry ? entry->title : "An unknown problem") +
         (node.empty() ? "" : fmt(", in `{}`", node));
}

}  // namespace pactline
