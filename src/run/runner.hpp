#pragma once

#include "run/attempt.hpp"

namespace pactline {

/// Runs a plan. A failure is in the report, not thrown.
RunReport run_plan(const Plan& plan, Observer& observer);

/// The report of a run that has done nothing yet.
RunReport blank_report(const Plan& plan);

/// The real files and databases.
World real_world(const Plan& plan, std::int64_t local_memory);
std::int64_t default_local_memory(const Plan& plan);

}  // namespace pactline
