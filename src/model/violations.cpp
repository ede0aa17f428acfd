#include "model/violations.hpp"

#include <algorithm>

namespace pactline {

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
