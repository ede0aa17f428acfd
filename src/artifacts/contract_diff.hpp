#pragma once

#include "model/contract.hpp"

namespace pactline {

struct ContractChange {
  std::string text;
  Names columns;          // Empty where it concerns whole rows, or no data.
  bool tightens = false;  // Data that kept the old contract may break the new one.
  bool loosens = false;   // Data that keeps the new one may break the old.
  bool adds_column = false;
};

std::vector<ContractChange> compare_contracts(const Contract& before, const Contract& after);
/// The changes of a column's or a parameter's rules. `label` starts each one's text.
std::vector<ContractChange> compare_domains(const std::string& label, const Domain& before,
                                            const Domain& after);

}  // namespace pactline
