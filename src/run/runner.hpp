#pragma once

#include "run/attempt.hpp"

namespace pactline::core {

/// Runs a plan. A failure is in the report, not thrown.
RunReport run_plan(const Plan& plan, Observer& observer, const RunOptions& options = {});

std::string new_run_id();

/// The report of a run that has done nothing yet.
RunReport blank_report(const Plan& plan);

/// The real files and databases.
World real_world(const Plan& plan, std::int64_t local_memory, const std::stop_token& stop = {});
bool holds_sources(const Plan& plan, const Database& database);
std::int64_t default_local_memory(const Plan& plan);

}  // namespace pactline::core
