#pragma once

#include <functional>

#include "files/file_reader.hpp"
#include "run/report.hpp"
#include "run/workspace.hpp"

namespace pactline {

/// What a run touches. `compile` supplies one that only takes notes.
struct World {
  std::function<std::unique_ptr<Connection>(const Database&)> connect;
  std::function<std::unique_ptr<FileReader>(const ReadFile&)> open;
  std::string token;  // Part of each staging table's name.
};

/// One pass through a plan, in one transaction for each database. Whatever is not committed when it
/// is destroyed is rolled back.
class Attempt {
 public:
  Attempt(const Plan& plan, const World& world, Observer& observer, RunReport& report);

  /// Does everything but the commits.
  void prepare();
  /// After an engine has refused some row: finds the rule that it broke, and throws that. It leans
  /// on no constraint of the engine's, and publishes nothing.
  void explain();
  void commit();

  /// Whether an engine's refusal could be a broken rule, which `explain` would name.
  [[nodiscard]] bool leaned_on_engine() const { return leaned_on_engine_; }

 private:
  void open();
  void inspect();
  void inspect_sink(const Write& write, Diagnostics& mistakes);
  void inspect_source(const ReadTable& source, Diagnostics& mistakes);
  void read_sources();
  void read_file(const ReadFile& source, FileReader& reader);
  void read_table(const ReadTable& source);
  void write_given(const GivenRows& source);
  void run_tasks();
  void preview(const Preview& preview);
  void write_new(const Write& write);
  void stage(const Write& write, bool thorough);
  void publish_all();

  std::int64_t fill(const Fill& task, const sql::TableDefinition& table, bool with_keys = true);
  /// A load's check, with nothing taken on trust if a source may have changed since its own.
  [[nodiscard]] Check final_check(Check check) const;
  std::int64_t enforce(const Check& check, const Violations& earlier = {});
  /// Times a piece of work, and names its node in any error.
  void on_behalf_of(const std::string& node, const Span& span, const std::function<void()>& work);
  void announce(const std::string& activity);
  Workspace& workspace(DatabaseId id) { return *workspaces_[id]; }
  NodeReport& node_report(const std::string& name) { return *node_reports_.at(name); }
  LoadReport& load_report(const Write& write) {
    return report_.loads[&write - plan_.writes.data()];
  }

  const Plan& plan_;
  const World& world_;
  Observer& observer_;
  RunReport& report_;
  std::map<std::string, NodeReport*> node_reports_;
  std::map<const ReadFile*, std::unique_ptr<FileReader>> files_;
  std::vector<std::optional<Workspace>> workspaces_;
  std::map<const ReadTable*, Check> source_checks_;
  std::map<const Write*, Check> existing_sinks_;  // With the check on their staged rows.
  double tasks_done_ = -1;
  double task_count_;
  bool leaned_on_engine_ = false;
  bool sources_may_vary_ = false;
};

}  // namespace pactline
