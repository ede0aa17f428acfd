#pragma once

#include "model/violations.hpp"
#include "plan/plan.hpp"
#include "run/workspace.hpp"

namespace pactline {

struct CheckResult {
  std::int64_t rows = 0;  // Exact if they all passed.
  Violations violations;
};

/// One scan if the rows pass. If they do not, more queries fetch counts and samples.
CheckResult run_check(const Check& check, const Workspace& workspace);

Diagnostic describe_violations(const Check& check, const Violations& violations);

}  // namespace pactline
