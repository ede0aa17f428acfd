#pragma once

#include "model/contract.hpp"

namespace pactline::core {

struct ContractChange {
  std::string text;
  Names columns;          // Empty where it concerns whole rows, or no data.
  bool tightens = false;  // Data that kept the old contract may break the new one.
  bool loosens = false;   // Data that keeps the new one may break the old.
  bool adds_column = false;

  [[nodiscard]] bool concerns_data() const { return tightens || loosens || adds_column; }
};

using ContractChanges = std::vector<ContractChange>;

ContractChanges compare_contracts(const Contract& before, const Contract& after);
/// The changes of a column's or a parameter's rules. `label` starts each one's text.
ContractChanges compare_domains(const std::string& label, const Domain& before,
                                const Domain& after);

/// For one rule, in words on each side. They are empty where it is absent.
void add_rule_change(ContractChanges& changes, const std::string& label, const std::string& before,
                     const std::string& after, bool tightens, bool loosens);

}  // namespace pactline::core
