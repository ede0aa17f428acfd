#pragma once

#include <functional>

#include "artifacts/json.hpp"
#include "model/contract.hpp"

namespace pactline::core {

/// A contract with the name of its file, less `.odcs.yaml`.
struct FiledContract {
  std::string name;
  std::string stem;
  Contract spec;
};

/// In ODCS 3.1. Its relationships lead to the `others`, which lie in the same folder.
Document odcs_document(const FiledContract& contract, const std::vector<FiledContract>& others);

}  // namespace pactline::core
