#pragma once

#include "plan/plan.hpp"
#include "run/observer.hpp"

namespace pactline::core {

/// What the connections of a run answer to.
struct Supervision {
  const Plan& plan;
  std::stop_token stop;
  const std::string& node;  // On whose behalf statements now run.
  std::function<void(StatementReport)> record;
};

/// A connection that reports its statements, and cancels one that passes `statement_timeout` or is
/// under way when a stop is asked for. It never cancels a commit.
std::unique_ptr<Connection> monitor(std::unique_ptr<Connection> connection,
                                    const Database& database, Supervision supervision);

}  // namespace pactline::core
