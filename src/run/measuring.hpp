#pragma once

#include "pactline/core/batch.hpp"
#include "plan/plan.hpp"
#include "run/observer.hpp"

namespace pactline::core {

/// Compares what a measure's query gave with its threshold.
MeasureReport judge_measure(const Measure& measure, const std::vector<Row>& result);

/// An error, or a warning if that is the measure's severity.
Diagnostic describe_failure(const Measurement& task, const MeasureReport& found);

}  // namespace pactline::core
