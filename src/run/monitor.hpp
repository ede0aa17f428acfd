#pragma once

#include "run/report.hpp"

namespace pactline {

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

/// False if a stop ended the wait.
bool wait_for(std::chrono::milliseconds time, const std::stop_token& stop);

/// Half a second, and twice as long each time, with some chance in it to part two runs.
std::chrono::milliseconds backoff(std::int64_t earlier_waits);

void throw_if_stopped(const std::stop_token& stop);

}  // namespace pactline
