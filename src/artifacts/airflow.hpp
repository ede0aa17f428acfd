#pragma once

#include "pactline/core/text.hpp"

namespace pactline::core {

struct AirflowDag {
  std::string pipeline;
  std::string schedule;      // Empty for none.
  Names arguments;           // Of `pactline run`, that name the project and the profile.
  std::vector<Names> parts;  // Each is a task, and is named after its first node.
};

/// The Python of an Airflow 3 DAG.
std::string airflow_source(const AirflowDag& dag);

}  // namespace pactline::core
