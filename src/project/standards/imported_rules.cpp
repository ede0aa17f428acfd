#include "project/standards/imported_rules.hpp"

#include "project/standards/written_sql.hpp"

namespace pactline::core {

std::string ImportedRules::take_name(const std::string& wanted) {
  return taken_.emplace_back(unused_name(wanted, taken_, "."));
}

void ImportedRules::check(const std::string& name, const std::string& condition,
                          std::string requirement, const Span& span) {
  contract_.checks.push_back({take_name(name), sql_at(condition, span), std::move(requirement)});
}

UncheckedRule& ImportedRules::refuse(const std::string& name, const yaml::Node& rule,
                                     std::string reason) {
  return contract_.unchecked.emplace_back(take_name(name), rule.span, std::move(reason),
                                          rule.flow());
}

}  // namespace pactline::core
