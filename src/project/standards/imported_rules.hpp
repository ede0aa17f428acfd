#pragma once

#include "model/contract.hpp"
#include "pactline/core/diagnostic.hpp"
#include "project/yaml.hpp"

namespace pactline::core {

/// Adds rules to a contract that is being imported, each under a name of its own.
class ImportedRules {
 public:
  ImportedRules(Contract& contract, Diagnostics& warnings)
      : contract_(contract), warnings_(warnings) {}

  [[nodiscard]] Contract& contract() const { return contract_; }
  [[nodiscard]] Diagnostics& warnings() const { return warnings_; }
  std::string take_name(const std::string& wanted);

  /// `condition` is portable SQL on one row.
  void check(const std::string& name, const std::string& condition, std::string requirement,
             const Span& span);
  /// A rule that cannot be enforced, for that reason.
  UncheckedRule& refuse(const std::string& name, const yaml::Node& rule, std::string reason);

 private:
  Contract& contract_;
  Diagnostics& warnings_;
  Names taken_{"key"};
};

}  // namespace pactline::core
