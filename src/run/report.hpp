#pragma once

#include <chrono>
#include <optional>

#include "plan/plan.hpp"

namespace pactline {

enum class Outcome { committed, rolled_back, unknown, skipped };
enum class Status { succeeded, failed, partial, cancelled };
std::string to_string(Outcome outcome);
std::string to_string(Status status);

using Seconds = std::chrono::duration<double>;
/// `12 ms`, `3.4 s`
std::string format_time(Seconds time);

struct MeasureReport {
  std::string rule;
  std::string value;  // `12`, `4.5%`
  bool passed = false;
  bool is_of_query = false;  // So its value may be that of a row.
};

struct NodeReport {
  std::string name;
  PlannedNode::Kind kind;
  std::string engine;
  std::optional<std::int64_t> rows;  // Unknown for a step that was fused into its reader.
  std::int64_t invalid = 0;          // Rows that it dropped.
  std::int64_t empty_rows = 0;       // That it skipped in its files.
  std::size_t rules = 0;
  Names proved_by_catalog;  // Rules that its table's own constraints spared a check.
  bool passed = false;      // All of its rules.
  Seconds time{};
  std::vector<MeasureReport> measures;
};

struct LoadReport {
  std::string name;
  std::string table;     // Or the path of a file.
  std::string database;  // Empty for a file.
  WriteMode mode;
  std::int64_t rows = 0;
  Outcome outcome = Outcome::skipped;
  bool was_published = false;  // By an earlier run with the same id.
  std::int64_t inserted = 0;
  std::int64_t updated = 0;
  std::int64_t deleted = 0;
};

struct StatementReport {
  std::size_t id = 0;  // From 1, in the order in which they ended.
  std::string backend_id;
  Names steps;
  std::string resource;
  std::string dialect;
  std::string sql;  // It holds no parameter's value.
  Seconds time{};
  std::optional<std::int64_t> rows;  // That it gave or changed.
};

struct RunReport {
  std::string pipeline;
  std::string run_id;
  Status status = Status::failed;
  std::int64_t rows_transferred = 0;   // Rows that came into the process from a file or a database.
  std::int64_t bytes_transferred = 0;  // Of their values.
  std::int64_t retries = 0;
  std::int64_t materializations = 0;
  std::size_t steps = 0;
  std::size_t steps_pushed_down = 0;
  bool is_dry_run = false;
  bool was_abandoned = false;  // So nothing is known of its loads.
  Seconds time{};
  std::vector<StatementReport> statements;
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
  virtual void on_statement(const StatementReport& /*ended*/) {}
  /// Rows of one of the plan's previews.
  virtual void on_preview(std::size_t /*preview*/, const Batch& /*rows*/) {}
};

}  // namespace pactline
