#pragma once

#include "artifacts/json.hpp"
#include "bind/dataset.hpp"

namespace pactline::core {

struct WrittenActions {
  Document actions = Document::array();
  /// For each output, the inputs that it reads. The actions leave its rows in the first.
  std::vector<Names> inputs;
};

/// The actions that compute these queries from the ports. Nothing if some logic does not fit them.
std::optional<WrittenActions> write_dtcs_actions(const std::vector<ir::RelPtr>& queries,
                                                 const std::vector<NamedDataset>& ports);

}  // namespace pactline::core
