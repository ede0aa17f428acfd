#pragma once

#include "model/contract.hpp"
#include "pactline/core/diagnostic.hpp"
#include "project/yaml.hpp"

namespace pactline::core {

/// The tables of an ODCS document. Throws if it is not one, or is older than 3.0.
std::vector<const yaml::Node*> odcs_tables(const yaml::Node& document);
/// A table's name, and then the others that it goes by.
Names odcs_table_names(const yaml::Node& table);

/// Its relationships lack their targets until `link_relationships`.
Contract read_odcs_table(const yaml::Node& document, const yaml::Node& table,
                         Diagnostics& warnings);

/// Finds, among these contracts, the ones that their relationships name.
void link_relationships(std::vector<Contract>& contracts);

}  // namespace pactline::core
