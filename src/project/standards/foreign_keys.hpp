#pragma once

#include "pactline/core/diagnostic.hpp"
#include "pactline/core/text.hpp"
#include "project/yaml.hpp"

namespace pactline::core {

struct ForeignKeys {
  std::string_view standard;
  Names of_rules;  // To misspell one of these would lose a rule.
  Names others;
};

/// Later versions and other tools add keys, so an unknown one only warns. One that looks like a
/// misspelt rule is thrown. Those with a vendor's prefix pass.
void check_keys(const yaml::Node& map, const ForeignKeys& keys, Diagnostics& warnings);

}  // namespace pactline::core
