#pragma once

#include <optional>
#include <variant>

#include "bind/pipeline.hpp"
#include "driver/engines.hpp"
#include "model/violations.hpp"
#include "pactline/core/engine.hpp"

namespace pactline::core {

using DatabaseId = std::size_t;

/// One connection, with one transaction. Resources that name one database share it.
struct Database {
  std::string name;  // Of its first resource.
  const Engine* engine = nullptr;
  Address address;
  bool is_local = false;
  /// In name order. Staging tables are made only where there are sinks, and locally.
  std::vector<ir::TableId> sinks;
  ir::TableId stage_place;  // Its name is empty.
  bool is_scratch = false;  // A test makes tables in it, and commits none.

  [[nodiscard]] bool is_writable() const { return is_local || is_scratch || !sinks.empty(); }
  [[nodiscard]] std::string engine_name() const {
    return is_local ? "local" : engine->dialect().name();
  }
  /// `warehouse (sqlite)`
  [[nodiscard]] std::string label() const;
};

/// Checks rows against the rules of a contract that have no proof, in one scan.
struct Check {
  enum class Rows {
    computed,  // Of the contract's types, or of wider numbers. Their position may follow.
    stored,    // A scan of someone else's table, which may hold anything.
    file,      // In the columns of its `layout`.
  };

  DatabaseId database;
  std::string node;
  Span span;
  BoundContract contract;
  ir::RelPtr rows;
  Rows form = Rows::computed;
  std::string file;    // As messages show it.
  std::string remedy;  // For rows that come from a program: `fix the function`.
  FileLayout layout;
  ir::ExprPtr selection;  // Over the contract's row. Stored rows that it rejects are not checked.
  ir::ExprPtr increment;  // The same, for a cursor.
  std::optional<ir::Column> row_version;  // How that names the version of a stored row.
  /// Distinct rows, named as some of the contract's columns. Only rows with such values are
  /// checked.
  ir::RelPtr among;
  bool drops_rows = false;
  bool computes_all = false;  // Every value is computed, so that one that cannot be fails.
};

/// Counts the rows that break a check, which its readers leave out. It fails only past a limit.
struct Screen {
  std::string dataset;
  Check check;
  InvalidRows policy;
};

/// Reads an asset's files into the local engine, and checks them there.
struct ReadFile {
  FileAsset file;
  Span span;
  sql::TableDefinition stage;
  Check check;
  /// One query reads the rows, once. They can go straight to it, and be checked on the way.
  bool streams = false;
};

/// Keeps its inputs aside, and then has a function make its outputs from them. With no function,
/// they are the inputs.
struct CallFunction {
  struct Input {
    DatabaseId database;
    ir::RelPtr query;
  };

  std::string node;
  Span span;
  std::vector<Input> inputs;
  std::optional<BoundFunction> function;
};

/// Reads one output of a CallFunction into the local engine, and checks it as a file's rows.
struct ReadOutput {
  std::size_t call;  // Among the plan's tasks.
  std::size_t output;
  ReadFile rows;
};

/// Writes a test's rows into a table, and checks them.
struct GivenRows {
  std::vector<Row> rows;
  sql::TableDefinition stage;
  Check check;
};

/// Compares a table or a native query with its contract, and checks it in place.
struct ReadTable {
  ir::TableId table;
  std::optional<sql::NativeQuery> query;
  Span span;
  Check check;
  bool accepts_hidden_rows = false;
  bool refuses_extra_columns = false;
};

/// Creates a table and fills it. Rows pass through the process if the databases differ.
struct Fill {
  std::string node;
  Span span;
  DatabaseId from;
  DatabaseId to;
  ir::RelPtr query;
  sql::TableDefinition table;
};

/// An extract reads the rows whose `column` is at or past the value that its sinks have stored.
struct Cursor {
  /// A table whose rows have versions, by which those that committed late are read too.
  struct Versioned {
    DatabaseId database;
    ir::TableId table;
  };

  std::string node;
  Span span;
  Field column;
  Value lookback;  // Null for none.
  std::optional<Versioned> versioned;

  [[nodiscard]] std::string parameter() const { return "cursor of " + node; }
  [[nodiscard]] std::string version_parameter() const { return "first version of " + node; }
  /// The time of the run, for a cursor that is a time.
  [[nodiscard]] std::string present_parameter() const { return "present of " + node; }
};

/// Finds a cursor's next value, among the valid rows. The one row has the greatest value that is
/// not in the future, and the greatest of all.
struct FindNewest {
  std::string node;
  DatabaseId database;
  ir::RelPtr query;
};

/// Computes the number of one measure, over a dataset's valid rows.
struct Measurement {
  std::string node;
  std::string contract;
  DatabaseId database;
  BoundMeasure measure;
  bool is_last = false;  // Of its dataset. The run stops only then, to report them all.
};

/// Digests of what decides the rows that a sink gets under a cursor.
struct Fingerprint {
  std::string source;
  std::string selection;
  std::string parameters;
  std::string steps;
};

/// A parameter whose value a run has only once it holds its locks.
ir::ExprPtr late_value(std::string name, const Type& type);
constexpr auto run_id_parameter = "run id";

using Source = std::variant<ReadFile, ReadTable, GivenRows>;
using Task =
    std::variant<Fill, Check, Screen, ReadTable, FindNewest, Measurement, CallFunction, ReadOutput>;

/// What limits the rows that a load may take from its sink.
struct Safeguards {
  Names sources;  // The extracts before it that lack `allow_empty`.
  std::optional<RowLimit> max_shrink;
};

/// Where the rows that a dataset drops have the key of a `history` load.
struct DroppedKeys {
  std::string dataset;
  std::vector<std::size_t> columns;  // Empty if such a row could bear on any key.
};

/// One load. If the target is new, `fill` goes straight into it; otherwise into a staging table,
/// from which the rows are published.
struct Write {
  std::string node;
  Span span;  // Of the asset.
  WriteMode mode;
  sql::TableDefinition target;
  TableChanges changes;
  ir::TableId state_place;  // The schema of its ledger, its cursors and its staging table.
  Names match;              // The columns by which the mode finds live rows.
  Fill fill;
  /// Runs on the filled table. It holds a step's rules if the step is fused with the load.
  Check check;
  /// For a fused step: the same rules on its query. It runs only to explain a failure of the fill.
  std::optional<Check> explanation;

  bool is_quarantine = false;
  Names screens;                      // The datasets before it that drop rows.
  std::optional<std::size_t> cursor;  // Among the plan's.
  Fingerprint fingerprint;
  std::string cursor_column;  // The sink's copy of it, if it has one.
  Safeguards safeguards;
  std::vector<DroppedKeys> dropped_keys;

  /// For the `snapshot_at` or the `valid_from` of its rows.
  [[nodiscard]] std::string time_parameter() const { return "time of " + node; }
};

/// One load into a file. Its rows are staged in the local engine, and written from there.
struct FileWrite {
  std::string node;
  Span span;  // Of the asset.
  FileAsset file;
  WriteMode mode;  // A quarantine appends, and no other load does.
  Fill fill;
  Check check;    // On the staged rows.
  Names screens;  // The datasets before it that drop rows.
  /// For the rows that a quarantine holds already.
  std::optional<sql::TableDefinition> earlier_rows;
  Safeguards safeguards;

  [[nodiscard]] bool is_quarantine() const { return earlier_rows.has_value(); }
};

/// Rows that go to the Observer.
struct Preview {
  std::string node;
  DatabaseId database;
  ir::RelPtr query;
};

struct PlannedRule {
  std::string name;
  Enforcement enforcement;
  std::string proof;  // Or why it had to be waived.

  [[nodiscard]] bool is_enforced() const { return enforcement < Enforcement::waived; }
};

struct PlannedNode {
  std::string name;
  NodeKind kind;
  DatabaseId database;
  std::vector<PlannedRule> rules;
  bool is_materialized = false;
};

/// Rows that pass through the process.
struct Transfer {
  std::string node;
  std::string from;
  std::string to;
  bool is_streamed = false;  // From a file straight to a query, with no staging table.
};

/// A step that does not run where its inputs are.
struct Fallback {
  std::string node;
  std::string reason;
  bool is_native = false;  // It runs its function, and not SQL in the local engine.
};

/// Everything that a run will do, in order: sources, tasks, writes, and then the commits.
struct Plan {
  std::string pipeline;
  std::string profile;
  Limits limits;
  const Engine* local_engine = nullptr;
  std::vector<Database> databases;

  std::vector<Source> sources;
  std::vector<Task> tasks;
  std::vector<Write> writes;
  std::vector<FileWrite> file_writes;  // They are published after the commits.
  std::vector<Cursor> cursors;
  std::vector<Preview> previews;
  bool writes_nothing = false;
  /// Whether the local engine joins, groups or sorts. Otherwise rows only pass through it.
  bool is_heavy_locally = false;

  std::vector<PlannedNode> nodes;
  std::vector<Transfer> transfers;
  std::vector<Fallback> fallbacks;
  std::vector<Diagnostic> warnings;
  /// Variables and parameters with no value. They stop a run, but not a plan.
  std::vector<Diagnostic> unset;
  HiddenValues hidden;
};

/// The loads that share each commit, in order.
std::vector<std::vector<const Write*>> commits_of(const Plan& plan);

/// The nodes that run in one database.
Names region_nodes(const Plan& plan, DatabaseId database);
/// A sink's columns whose type cannot hold every value, as `column: reason`.
Names lossy_columns(const Plan& plan, const Write& write);

}  // namespace pactline::core
