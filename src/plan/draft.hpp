#pragma once

#include "plan/plan.hpp"

namespace pactline::core {

/// A plan in the making, with the bookkeeping that every part of the planner shares.
class Draft {
 public:
  Draft(const std::string& pipeline, const Profile& for_profile, const Engines& engines);

  DatabaseId local();
  DatabaseId database_of(const Resource& resource);
  DatabaseId database_of(const TableAsset& table);
  [[nodiscard]] const Database& database(DatabaseId id) const { return plan.databases[id]; }
  [[nodiscard]] const sql::Dialect& dialect(DatabaseId id) const {
    return database(id).engine->dialect();
  }
  [[nodiscard]] const Asset& asset(const Reference& name) const {
    return *find_named(profile.assets, name.name);
  }

  [[nodiscard]] const TableAsset& table(const Reference& name) const {
    return std::get<TableAsset>(asset(name).place);
  }

  [[nodiscard]] bool is_file(const Reference& name) const {
    return std::holds_alternative<FileAsset>(asset(name).place);
  }
  /// With its resource. The run will need the variables of both.
  FileAsset use_file(const Reference& name);

  /// A name for a staging table, or for a native query.
  ir::TableId new_table_id(DatabaseId id);
  sql::TableDefinition new_stage(DatabaseId id, const Fields& fields);
  /// Adds a task that fills a new staging table from `query`, and returns a scan of that table.
  ir::RelPtr fill(const Dataset& dataset, DatabaseId from, DatabaseId to, const ir::RelPtr& query);

  void note_transfer(const std::string& node, DatabaseId from, DatabaseId to);
  void note_fallback(const Dataset& dataset, const std::string& reason, bool is_native = false);
  PlannedNode& note_node(const std::string& name, NodeKind kind, DatabaseId home);
  /// Lists a dataset's rules under its node. `by_cast` if writing the rows enforces their types.
  void note_rules(const Dataset& dataset, DatabaseId checked_in, bool by_cast = false);

  void note_rule(const Dataset& dataset, PlannedRule rule);
  /// It is a mistake unless it is prose, or the profile waives it.
  void note_unchecked(const Dataset& dataset, const UncheckedRule& rule);
  /// Warns of each name under `waive` that the plan has had no need of.
  void report_idle_waivers();

  /// Throws if any mistake was found.
  Plan finish(const Pipeline& pipeline);

  const Profile& profile;
  Plan plan;
  Diagnostics mistakes;

 private:
  void check_requirements(const Database& database);

  const Engines& engines_;
  std::map<std::string, std::size_t> node_positions_;
  Names unenforced_;  // As `waive` names them.
  int table_count_ = 0;
};

Fields all_nullable(Fields fields);

}  // namespace pactline::core
