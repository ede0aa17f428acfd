#pragma once

#include "run/report.hpp"

namespace pactline {

/// Runs a plan. A failure is in the report, not thrown.
RunReport run_plan(const Plan& plan, Observer& observer);

/// The report of a run that has done nothing yet.
RunReport blank_report(const Plan& plan);

}  // namespace pactline
