#pragma once

#include "plan/plan.hpp"
#include "run/workspace.hpp"

namespace pactline::core {

/// One sink's rows in Pactline's own two tables, `_pactline_runs` and `_pactline_state`. They are
/// written in the transaction of its data. docs/concepts/guarantees.md has their format.
class Ledger {
 public:
  struct Past {
    bool has_run = false;
    std::optional<std::int64_t> last_time;
  };

  struct StoredCursor {
    std::string value;
    Fingerprint fingerprint;
    std::int64_t invalid = 0;  // The invalid rows that will be read again from here.
    std::string mark;          // Of the snapshot in which the source was last read, if it has one.
  };

  /// Where a load leaves a cursor. A null `value` forgets it.
  struct Advance {
    const Cursor& cursor;
    Value value;
    std::int64_t invalid = 0;
    std::string mark;
  };

  Ledger(Workspace& workspace, std::string pipeline, const Write& write);

  static sql::TableDefinition runs_table(const ir::TableId& place);
  static sql::TableDefinition state_table(const ir::TableId& place);
  static sql::TableDefinition notices_table(const ir::TableId& place);

  /// Whether those that this sink needs exist.
  [[nodiscard]] bool has_tables() const;
  /// Those that are missing. Otherwise each is created with its first row.
  void create_tables(bool with_notices = false) const;

  /// Throws if the table of runs could not take a row. So does `read`.
  void check_columns() const;
  [[nodiscard]] Past read(const std::string& run_id) const;
  void record(const std::string& run_id, std::int64_t rows, std::int64_t time) const;

  /// A notice goes before rows that cannot share a commit with the ledger, and that would change
  /// the sink again in a second try. It holds all that is to be recorded after them.
  void give_notice(const std::string& run_id, std::int64_t rows, std::int64_t time,
                   const std::optional<Advance>& advance) const;
  /// For a write that has surely not landed, so that no later one is taken for it.
  void withdraw_notice(const std::string& run_id) const;
  [[nodiscard]] bool has_notices() const;
  /// Records the load of a run that died after it had landed.
  void recover(const std::string& run_id) const;

  [[nodiscard]] std::optional<StoredCursor> read_cursor(const Cursor& cursor) const;
  void save_cursor(const Advance& advance, const std::string& run_id) const;

  /// Those of every pipeline, for a sink that has lost its rows.
  void forget_cursors() const;
  /// The same for the runs, for a sink that has been dropped.
  void forget_runs() const;

 private:
  using Key = std::vector<sql::BoundParameter>;

  [[nodiscard]] Key key_of(const Cursor* cursor) const;
  [[nodiscard]] Row run_row(const std::string& run_id, std::int64_t rows, std::int64_t time) const;
  [[nodiscard]] Row state_row(const Advance& advance, const std::string& run_id) const;
  void upsert(const sql::TableDefinition& table, const Row& values) const;
  void forget_sink_in(const sql::TableDefinition& table) const;
  void require_columns(const sql::TableDefinition& table) const;
  /// Null if there is no such table yet.
  [[nodiscard]] ir::RelPtr rows_of(const sql::TableDefinition& table, const Key& key) const;
  void insert(const sql::TableDefinition& table, const Row& values) const;
  void require_known_format(const sql::TableDefinition& table, const Value& version) const;

  Workspace& workspace_;
  const Write& write_;
  std::string pipeline_;
  std::string sink_;
};

}  // namespace pactline::core
