#pragma once

#include "bind/pipeline.hpp"

namespace pactline::core {

struct Artifact {
  std::string path;
  std::string text;
};

/// The project as ODCS, DTCS and DPCS files, from which Pactline can run it again.
std::vector<Artifact> contract_bundle(const Project& project, const Pipeline& pipeline);

}  // namespace pactline::core
