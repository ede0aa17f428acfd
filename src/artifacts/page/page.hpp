#pragma once

#include "artifacts/lineage.hpp"
#include "artifacts/page/run_summary.hpp"
#include "plan/plan.hpp"

namespace pactline::core {

struct PageContent {
  const Project& project;
  const Pipeline& pipeline;
  const Lineage& lineage;
  const Plan* plan = nullptr;  // Null where there is no profile.
  const RunSummary* run = nullptr;
};

/// One HTML file that explains the pipeline, and needs nothing else.
std::string documentation_page(const PageContent& content);

}  // namespace pactline::core
