#pragma once

#include "plan/plan.hpp"
#include "run/spool.hpp"

namespace pactline::core {

using Spools = std::vector<std::shared_ptr<Spool>>;

/// Runs a native function over its inputs, and gives the rows of each output, not yet checked.
Spools call_function(const CallFunction& task, const Spools& inputs, const std::stop_token& stop);

}  // namespace pactline::core
