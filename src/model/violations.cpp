#include "model/violations.hpp"

#include <algorithm>

namespace pactline {

Fields file_fields(const Contract& contract, OnInvalid action) {
  auto fields = contract.fields();
  fields.push_back({"_pactline_line", Kind::integer, false});
  if (action != OnInvalid::fail) fields.push_back({"_pactline_unreadable", Kind::string});
  for (std::size_t at = 0; action == OnInvalid::quarantine && at < contract.columns.size(); ++at) {
    fields.push_back({"_pactline_text_" + std::to_string(at + 1), Kind::string});
  }
  return fields;
}

bool Violations::count(const std::string& rule) {
  auto found = std::ranges::find(rules, rule, &RuleCount::rule);
  if (found == rules.end()) found = rules.insert(found, {rule});
  return ++found->rows <= static_cast<std::int64_t>(samples_per_rule);
}

void Violations::merge(const Violations& other) {
  rows += other.rows;
  rules.append_range(other.rules);
  samples.append_range(other.samples);
  std::ranges::stable_sort(samples, {}, &Sample::line);
}

}  // namespace pactline
