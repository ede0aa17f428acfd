#pragma once

#include <chrono>
#include <optional>

#include "plan/plan.hpp"

namespace pactline {

enum class Outcome { committed, rolled_back, unknown, skipped };
enum class Status { succeeded, failed, partial };
std::string to_string(Outcome outcome);
std::string to_string(Status status);

using Seconds = std::chrono::duration<double>;

struct NodeReport {
  std::string name;
  PlannedNode::Kind kind;
  std::string engine;
  std::optional<std::int64_t> rows;  // Unknown for a step that was fused into its reader.
  std::size_t rules = 0;
  bool passed = false;  // All of its rules.
  Seconds time{};
};

struct LoadReport {
  std::string name;
  std::string table;
  std::string database;
  WriteMode mode;
  std::int64_t rows = 0;
  Outcome outcome = Outcome::skipped;
};

struct RunReport {
  std::string run_id;
  Status status = Status::failed;
  std::int64_t rows_transferred = 0;  // Rows that came into the process from a file or a database.
  Seconds time{};
  std::vector<NodeReport> nodes;
  std::vector<LoadReport> loads;
  std::vector<Diagnostic> diagnostics;
};

/// Hears of a run as it goes. Calls come from the thread that runs it.
class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  /// `done` is the share of the run's tasks that came before, from 0 to 1.
  virtual void on_task(const std::string& /*activity*/, double /*done*/) {}
  /// Rows of the current task so far, and the share of the run that is done.
  virtual void on_rows(std::int64_t /*rows*/, double /*done*/) {}
  /// Rows of one of the plan's previews.
  virtual void on_preview(std::size_t /*preview*/, const Batch& /*rows*/) {}
};

}  // namespace pactline
