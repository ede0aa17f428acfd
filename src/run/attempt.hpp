#pragma once

#include <functional>

#include "files/file_reader.hpp"
#include "plan/plan.hpp"
#include "run/aliases.hpp"
#include "run/checking.hpp"
#include "run/cursors.hpp"
#include "run/delivery.hpp"
#include "run/losses.hpp"
#include "run/native_call.hpp"
#include "run/observer.hpp"
#include "run/prefetcher.hpp"
#include "run/sieve.hpp"
#include "run/workspace.hpp"

namespace pactline::core {

/// What a run touches. `compile` supplies one that only takes notes.
struct World {
  std::function<std::unique_ptr<Connection>(const Database&)> connect;
  std::function<std::unique_ptr<FileReader>(const ReadFile&)> open;
  std::string token;           // Part of each staging table's name.
  bool has_rows = true;        // False where queries are only noted or explained.
  bool only_explains = false;  // So a statement that computes rows creates nothing.
};

struct RunOptions {
  std::string run_id;       // A new one, if it is empty.
  bool may_repeat = false;  // An earlier run may have had that id.
  bool dry_run = false;
  bool full_refresh = false;
  bool stages_all = false;  // Even rows that could go straight to a query or a table.
  Names rewound;  // Extracts that are read from the beginning, whatever their cursors say.
  std::stop_token stop;
  std::optional<std::int64_t> now;  // In place of the time at which the pipeline was bound.
};

/// One pass through a plan, in one transaction for each database. Whatever is not committed when it
/// is destroyed is rolled back.
class Attempt {
 public:
  Attempt(const Plan& plan, const World& world, Observer& observer, RunReport& report,
          RunOptions options = {});

  /// Does everything but the commits.
  void prepare();
  /// The same, after an engine has refused some row. It leans on no constraint of the engine's, and
  /// so throws the rule that the row broke, if there is one.
  void explain();
  /// Each load's outcome is in the report, whether or not this throws.
  void commit();

  /// Whether an engine's refusal could be a broken rule, which `explain` would name.
  [[nodiscard]] bool leaned_on_engine() const { return leaned_on_engine_; }

  /// Whether a failure could come from rows that were not staged, or could hide bad ones. An
  /// attempt that stages them all then finds the true cause.
  [[nodiscard]] bool may_blame_shortcut(const Error& error) const;

 private:
  /// A file's rows on their way to the one query that reads them.
  struct Stream {
    Stream(FileReader& reader, const BoundContract& contract)
        : sieve(reader, contract), rows(sieve) {}

    Sieve sieve;
    Prefetcher rows;
  };

  // attempt.cpp
  void begin();
  void connect(DatabaseId id);
  [[nodiscard]] std::vector<SourceRead> reads_in(DatabaseId id);
  void inspect();
  void inspect_source(const ReadTable& source, Diagnostics& mistakes);
  void read_sources();
  void read_table(const ReadTable& source);
  void write_given(const GivenRows& source);
  void run_task(const Task& task);
  void screen(const Screen& screen);
  void take_measurement(const Measurement& task);
  void preview(const Preview& preview);
  std::int64_t fill(const Fill& task, const sql::TableDefinition& table,
                    bool with_constraints = true);
  /// Whether tables are made from their queries there, and get their constraints afterwards.
  bool creates_as(DatabaseId id) {
    return !world_.only_explains && workspace(id).dialect().capabilities().parallel_create_as;
  }
  /// Moves rows between two databases, into a table under its real name.
  std::int64_t transfer(const Fill& task, const sql::TableDefinition& table);
  [[nodiscard]] bool takes_shortcuts() const {
    return !options_.stages_all && !is_thorough_ && !world_.only_explains;
  }
  CheckResult measure(const Check& check);
  /// To an observer that wants them.
  void report_invalid_rows(const Check& check);
  std::int64_t enforce(const Check& check, const Violations& earlier = {});

  // attempt_files.cpp
  Diagnostics open_files();
  void read_file(const ReadFile& source, FileReader& reader);
  void stream_file(const ReadFile& source, FileReader& reader);
  /// Checks whatever rows their queries had no need of.
  void finish_streams();
  void report_reading(const ReadFile& source, const Prefetcher& rows);
  /// Of the current task, from 0 to 1, if it is known.
  [[nodiscard]] double progress_of_streams() const;
  void call(const CallFunction& task, std::size_t position);
  void read_output(const ReadOutput& task);
  void load(const FileWrite& write);
  void publish_files();

  // attempt_loads.cpp
  void read_ledger();
  [[nodiscard]] bool needs_past(const Write& write) const;
  void inspect_sink(const Write& write, Diagnostics& mistakes);
  void load(const Write& write);
  /// Gets the rows into `table`, or has a table that holds them stand in for it. Returns their
  /// number.
  std::int64_t stage(const Write& write, const sql::TableDefinition& table, bool with_constraints);
  [[nodiscard]] bool can_append_directly(const Write& write) const;
  void append_directly(const Write& write);
  void finish_new_table(const Write& write, bool adds_constraints);
  void require_same_rejects(const std::string& dataset, std::int64_t rows, const Span& span) const;
  /// A load's check, with nothing taken on trust if a source may have changed since its own.
  [[nodiscard]] Check final_check(Check check) const;

  // attempt_cursors.cpp
  void read_cursors();
  void resume(const Write& write, Diagnostics& findings);
  void mark_snapshot(const Cursor& cursor);
  [[nodiscard]] LateValues start_of(const Cursor& cursor) const;
  void advance_cursor(const FindNewest& task);
  void pass_over_old_keys(const Write& write);

  // attempt_losses.cpp
  /// Comes when all is staged, and the sources can still be read.
  void guard_sinks();
  /// Returns the number of rows that are staged afterwards.
  std::int64_t spare_dropped_keys(const Write& write);
  /// A table in the sink's database. Null if some dropped row could bear on any key.
  ir::RelPtr stage_dropped_keys(const Write& write, const DroppedKeys& dropped);
  bool has_no_rows(const std::string& extract);

  // attempt_commits.cpp
  void publish_all();
  void publish_in(DatabaseId id);
  /// Where CREATE and ALTER commit, they all come between the checks and the first change of a row.
  [[nodiscard]] bool commits_ddl(DatabaseId id) const {
    return !workspaces_[id]->dialect().capabilities().transactional_ddl;
  }
  /// Returns the writes that can be published. A run that is not to commit leaves out those that
  /// would need a table changed.
  std::vector<const Write*> complete_tables(DatabaseId id);
  [[nodiscard]] bool only_rehearses() const {
    return options_.dry_run || world_.only_explains || is_thorough_;
  }
  bool waits_for_alias(DatabaseId id);
  void advance_sequences(const Write& write);
  /// Writes the ledger and the cursors.
  void record(DatabaseId id);
  void forget_lost_cursors(const Write& write);
  void record(const Write& write);
  [[nodiscard]] std::optional<Ledger::Advance> advance_of(const Write& write) const;
  [[nodiscard]] std::int64_t time_of(const Write& write) const {
    return std::get<std::int64_t>(late_values_.at(write.time_parameter()));
  }
  /// Whether a commit that failed so has surely not landed.
  static bool is_refusal(const EngineError& error);
  void commit_together(DatabaseId id, const std::function<void()>& commit);
  void warn_of_untried(const Write& write);
  void check_keys(const Write& write);
  /// What became of a commit that gave no clear answer.
  Outcome settle(const std::vector<const Write*>& writes);
  [[nodiscard]] std::vector<const Write*> writes_in(DatabaseId id) const;

  // attempt_batches.cpp
  /// What a load runs, each statement in a commit of its own.
  struct LoneCommits {
    const Write* write;
    std::vector<sql::Statement> before;
    std::vector<sql::Statement> rows;
    std::vector<sql::Statement> after;
  };
  [[nodiscard]] bool has_empty_sink(const Write& write) const;
  [[nodiscard]] bool needs_notice(const Write& write) const;
  void review_batch(const Write& write);
  void create_tables(DatabaseId id);
  std::vector<sql::Statement> statements_of(const Write& write);
  void commit_batch(DatabaseId id);
  LoneCommits plan_lone_commits(const Write& write);
  void commit_alone(const LoneCommits& commits);

  /// Times a piece of work, and names its node in any error.
  void on_behalf_of(const std::string& node, const Span& span, const std::function<void()>& work);
  void on_behalf_of(const Write& write, const std::function<void()>& work) {
    on_behalf_of(write.node, write.span, work);
  }
  void on_behalf_of(DatabaseId id, const std::function<void()>& work) {
    on_behalf_of("", plan_.databases[id].address.resource.span, work);
  }
  void announce(const std::string& activity);
  Workspace& workspace(DatabaseId id) { return *workspaces_[id]; }
  Ledger ledger(const Write& write) { return {workspace(write.fill.to), plan_.pipeline, write}; }
  NodeReport& node_report(const std::string& name) { return *node_reports_.at(name); }
  LoadReport& load_report(const Write& write) {
    return report_.loads[&write - plan_.writes.data()];
  }
  LoadReport& load_report(const FileWrite& write) {
    return report_.loads[plan_.writes.size() + (&write - plan_.file_writes.data())];
  }

  const Plan& plan_;
  const World& world_;
  Observer& observer_;
  RunReport& report_;
  RunOptions options_;
  std::string current_node_;
  LateValues late_values_;
  std::map<std::string, NodeReport*> node_reports_;
  std::map<const ReadFile*, std::unique_ptr<FileReader>> files_;
  std::map<const FileWrite*, std::optional<Delivery>> deliveries_;  // None where there are no rows.
  std::map<const ReadFile*, Stream> streams_;
  std::map<std::size_t, Spools> outputs_;  // By the position of their task.
  Aliases aliases_;  // Before the workspaces, so that it outlasts their transactions.
  Aliases::Workspaces workspaces_;
  std::map<const ReadTable*, Check> source_checks_;
  std::map<std::string, Violations> unreadable_;       // By node, until its screen takes them.
  Tallies tallies_;                                    // By dataset.
  std::map<std::string, const Check*> first_screens_;  // The same.
  std::vector<const Write*> writes_;              // Those that this run's id has not yet published.
  std::map<const Write*, Check> existing_sinks_;  // With the check on their staged rows.
  std::set<const Write*> emptied_sinks_;
  std::set<const Write*> unstaged_;  // Their rows went straight into a table that existed.
  std::set<DatabaseId> recorded_;
  std::vector<Diagnostic> broken_measures_;
  Cursors cursors_;
  std::map<const Cursor*, std::string> marks_;
  double tasks_done_ = -1;
  double task_count_;
  bool is_thorough_ = false;
  bool leaned_on_engine_ = false;
  bool sources_may_vary_ = false;
};

}  // namespace pactline::core
