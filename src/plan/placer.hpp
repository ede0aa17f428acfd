#pragma once

#include "plan/draft.hpp"

namespace pactline::core {

/// Decides where each dataset is computed, where it is checked, and whether it is kept in a table.
class Placer {
 public:
  /// Rows in one database: a scan of a table, or a query that readers take in as a CTE.
  struct Placed {
    DatabaseId database = 0;
    ir::RelPtr rows;
    bool repeatable = true;
    int depth = 0;  // How many steps are fused in it.
  };

  /// Only `wanted` and what they read are placed. One that is `loaded` has a load as a reader.
  Placer(Draft& draft, const Datasets& datasets, const std::vector<std::size_t>& wanted,
         const std::vector<std::size_t>& loaded = {});

  /// Makes a dataset hold these rows, whatever it would have read.
  void give(std::size_t index, const std::vector<Row>& rows, DatabaseId database);
  /// Leaves the checking of a step to its only reader, a load, if that is safe.
  void try_to_fuse_with_load(std::size_t index, DatabaseId sink);
  /// Known once all is placed.
  [[nodiscard]] bool is_fused_with_load(std::size_t index) const {
    return fused_with_load_.contains(index);
  }
  /// Its order will be asked for.
  void keep_order(std::size_t index);
  void place_all();

  /// A dataset's checked rows.
  [[nodiscard]] Placed checked(std::size_t index) const;
  /// A step's query, with its own types and not yet checked.
  [[nodiscard]] const Placed& computed(std::size_t index) const { return computed_.at(index); }
  /// A dataset's checked rows in the order of its query or its file.
  [[nodiscard]] Placed in_order(std::size_t index) const;

  /// The same for a load, which must get the very rows that were checked.
  [[nodiscard]] Placed checked_in_order(std::size_t index) const;
  /// The rows that a dataset drops, in the columns of its quarantine but for the run's id.
  Placed invalid_rows(std::size_t index);

 private:
  // placer_sources.cpp
  void place_extract(std::size_t index);
  void place_file(std::size_t index, const FileAsset& file, const Span& span);
  /// For rows that this process reads. The caller adds the result to the plan, and then finishes
  /// the check that is left in `whole`.
  ReadFile stage_locally(std::size_t index, const BoundContract& contract, const FileAsset& file,
                         const FileLayout& layout, Check& whole);
  /// `in_turn` if it must wait for the tasks so far.
  void place_table(std::size_t index, DatabaseId database, const ir::TableId& table,
                   std::optional<sql::NativeQuery> query, const Span& span, bool in_turn);
  bool try_raw_sql(std::size_t index);

  // placer_functions.cpp
  /// False if the step has no native function, or no need of it.
  bool try_function(std::size_t index);
  /// Passes the rows of a placed dataset through this process, for its validators.
  void add_validation(std::size_t index);
  CallFunction::Input fetch(std::size_t index, const std::string& reader);

  // placer_screens.cpp
  /// `check` has all of a placed dataset's own rules. Unless the dataset drops rows, those that its
  /// database can check have been seen to.
  void finish_checks(std::size_t index, Check check);
  ir::RelPtr parents_in(const Rule& rule, DatabaseId database);
  void add_check(std::size_t index, Check check);
  void keep_invalid(std::size_t index, Placed invalid);
  void add_measurements(std::size_t index);
  void add_measurement(std::size_t index, BoundMeasure measure);

  // placer.cpp
  void place(std::size_t index);
  void place_step(std::size_t index);
  /// Nothing if it has no order of its own.
  [[nodiscard]] std::optional<Placed> sorted_again(std::size_t index) const;
  /// Returns a scan of the rows, with the query's own types.
  ir::RelPtr materialize(std::size_t index, DatabaseId database);
  DatabaseId choose_database(const Dataset& dataset);
  /// Why a step's query cannot run where its inputs are, if it cannot.
  [[nodiscard]] std::optional<std::string> find_obstacle(const Dataset& dataset) const;
  /// `query` over the placed inputs, in the database of `step`.
  ir::RelPtr link(const ir::RelPtr& query, Placed& step);
  const Placed& placed_in(std::size_t index, DatabaseId database);

  // placer_hybrid.cpp
  /// For a step that runs locally: has its sources compute what they can, and copies only that.
  ir::RelPtr push_to_sources(const Dataset& dataset);
  [[nodiscard]] std::optional<DatabaseId> home_of(const ir::RelPtr& rel) const;

  Draft& draft_;
  const Datasets& datasets_;
  std::vector<int> readers_;
  std::vector<bool> needed_;
  std::vector<Placed> placed_;
  std::map<std::size_t, Placed> computed_;
  std::map<std::size_t, Placed> ordered_;
  std::map<std::pair<std::size_t, DatabaseId>, Placed> copies_;
  std::map<std::size_t, std::vector<Placed>> invalid_;
  std::set<std::size_t> fused_with_load_;
  std::set<std::size_t> keeps_order_;
  std::set<std::size_t> validated_;           // As they were read.
  std::map<std::string, std::size_t> calls_;  // By node, among the tasks.
  std::set<std::size_t> moved_;               // Computed in a database, but kept locally.
};

Check check_of(const Dataset& dataset, DatabaseId database, ir::RelPtr rows);
/// The first rule still to check whose meaning the dialect cannot keep, as `find_unsupported` has
/// it.
std::optional<std::string> unsupported_rule(const BoundContract& contract,
                                            const sql::Dialect& dialect);

}  // namespace pactline::core
