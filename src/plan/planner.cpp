#include "plan/planner.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "ir/build.hpp"
#include "ir/facts.hpp"
#include "model/violations.hpp"
#include "plan/checks.hpp"
#include "plan/sinks.hpp"

namespace pactline {
namespace {

using ir::RelPtr;
using NodeKind = PlannedNode::Kind;

constexpr int deepest_fusion = 12;  // Engines plan a long chain of CTEs slowly, or refuse it.

/// Where a dataset's checked rows can be read: a table, or else a query that readers take in.
struct Placed {
  DatabaseId database = 0;
  std::optional<ir::TableId> table;
  RelPtr query;
  bool repeatable = true;
  int depth = 0;  // How many steps are fused in the query.
};

/// A step's query over placed inputs, with its own types and not yet checked.
struct Computed {
  DatabaseId database = 0;
  RelPtr query;
  bool repeatable = true;
  int depth = 1;
};

Fields nullable(Fields fields) {
  for (auto& field : fields) field.nullable = true;
  return fields;
}

std::optional<std::string> unsupported_rule(const BoundContract& contract,
                                            const sql::Dialect& dialect) {
  for (const auto& rule : contract.rules) {
    if (!rule.holds || !rule.proof.empty()) continue;
    if (auto found = sql::find_unsupported(rule.holds, dialect)) return found;
  }
  return std::nullopt;
}

/// Whether a table of the contract's types would refuse each bad value, and not round or fill it.
bool can_check_after_writing(const Dataset& dataset) {
  const auto& given = dataset.query->columns;
  const auto& contract = dataset.contract;
  for (std::size_t at = 0; at < given.size(); ++at) {
    if (given[at].type.scale > contract.row[at].type.scale) return false;
    // Given null for a key, an engine may make up a value.
    if (given[at].nullable && std::ranges::contains(contract.spec.key, contract.row[at].name))
      return false;
  }
  return true;
}

class Planner {
 public:
  Planner(const Pipeline& pipeline, const Profile& profile, const Engines& engines)
      : pipeline_(pipeline),
        profile_(profile),
        engines_(engines),
        datasets_(pipeline.datasets),
        plan_{.pipeline = pipeline.name, .profile = profile.name, .limits = profile.limits} {}

  Plan plan_run() {
    std::vector<std::size_t> loaded;
    for (const auto& load : pipeline_.loads)
      mistakes_.attempt([&] { loaded.push_back(open_sink(load)); });
    mistakes_.throw_if_errors();
    const std::vector<bool> needed(datasets_.size(), true);
    count_readers(needed);
    for (const auto dataset : loaded) ++readers_[dataset];
    for (std::size_t at = 0; at < loaded.size(); ++at) {
      const auto& dataset = datasets_[loaded[at]];
      if (dataset.query && readers_[loaded[at]] == 1 && can_check_after_writing(dataset) &&
          !unsupported_rule(dataset.contract, dialect(sink_database(pipeline_.loads[at])))) {
        fused_with_load_.insert(loaded[at]);
      }
    }
    place_all(needed);
    for (std::size_t at = 0; at < loaded.size(); ++at) plan_write(pipeline_.loads[at], loaded[at]);
    return finish();
  }

  Plan plan_preview(const std::string& node, std::int64_t limit) {
    const auto shown = find_shown(node);
    std::vector<bool> needed(datasets_.size());
    needed[shown] = true;
    for (auto at = shown + 1; at-- > 0;) {
      for (const auto input : needed[at] ? datasets_[at].inputs() : std::vector<std::size_t>{})
        needed[input] = true;
    }
    count_readers(needed);
    place_all(needed);
    const auto& dataset = datasets_[shown];
    // A table has no order, so the rows come from the query itself.
    auto [database, rows] =
        computed_.contains(shown)
            ? std::pair(computed_[shown].database, narrow(computed_[shown].query, dataset.contract))
            : std::pair(placed_[shown].database, in_source_order(shown));
    if (limit > 0) rows = ir::limit(rows, ir::integer(limit));
    plan_.preview = {dataset.node, database, rows};
    return finish();
  }

 private:
  // Databases.

  DatabaseId local() {
    const auto found = std::ranges::find(plan_.databases, true, &Database::is_local);
    if (found != plan_.databases.end()) return found - plan_.databases.begin();
    plan_.databases.push_back({.name = "local", .engine = engines_.local, .is_local = true});
    return plan_.databases.size() - 1;
  }

  DatabaseId database_of(const TableAsset& table) {
    const auto& resource = *find_named(profile_.resources, table.resource.name);
    const auto& engine = engines_.for_resource(resource);
    auto address = engine.locate(resource, profile_.folder);
    plan_.unset.append_range(resource.unset);
    for (DatabaseId id = 0; id < plan_.databases.size(); ++id) {
      const auto& known = plan_.databases[id];
      if (known.engine == &engine && known.address.identity == address.identity) return id;
    }
    plan_.databases.push_back({resource.name, &engine, std::move(address)});
    return plan_.databases.size() - 1;
  }

  [[nodiscard]] const sql::Dialect& dialect(DatabaseId id) const {
    return plan_.databases[id].engine->dialect();
  }
  [[nodiscard]] const Asset& asset(const Reference& name) const {
    return *find_named(profile_.assets, name.name);
  }
  [[nodiscard]] const TableAsset& sink_table(const Load& load) const {
    return std::get<TableAsset>(asset(load.asset).place);
  }
  DatabaseId sink_database(const Load& load) { return database_of(sink_table(load)); }

  /// Staging tables go beside a sink, where the user is known to have rights.
  sql::TableDefinition new_stage(DatabaseId database, const Fields& fields) {
    const auto& sinks = plan_.databases[database].sinks;
    return {{sinks.empty() ? "" : sinks.front().schema, "", ++stage_count_}, nullable(fields)};
  }

  // Sources and steps.

  void count_readers(const std::vector<bool>& needed) {
    readers_.assign(datasets_.size(), 0);
    for (std::size_t at = 0; at < datasets_.size(); ++at) {
      if (!needed[at]) continue;
      for (const auto input : datasets_[at].inputs()) ++readers_[input];
    }
  }

  void place_all(const std::vector<bool>& needed) {
    placed_.resize(datasets_.size());
    for (std::size_t at = 0; at < datasets_.size(); ++at) {
      if (needed[at]) datasets_[at].query ? place_step(at) : place_extract(at);
    }
  }

  void place_extract(std::size_t index) {
    const auto& dataset = datasets_[index];
    const auto& source = asset(*dataset.asset);
    auto fields = nullable(dataset.contract.spec.fields());
    plan_.unset.append_range(source.unset);
    if (const auto* file = std::get_if<FileAsset>(&source.place)) {
      fields.push_back(line_field());
      const auto stage = new_stage(local(), fields);
      auto check =
          check_of(dataset, local(), ir::scan(stage.id, dataset.name, ir::new_columns(fields)));
      check.contract = without(dataset.contract, {Rule::Kind::type});
      check.form = Check::Rows::file;
      check.file = file->shown_path;
      plan_.sources.emplace_back(ReadFile{*file, source.span, stage, check});
      plan_.transfers.push_back({dataset.node, file->shown_path, "local"});
      placed_[index] = {local(), stage.id};
    } else {
      const auto& table = std::get<TableAsset>(source.place);
      const ir::TableId id{table.schema, table.table};
      const auto database = database_of(table);
      mistakes_.attempt([&] { check_storable({id, fields}, dialect(database), source.span); });
      auto check = check_of(dataset, database, ir::scan(id, dataset.name, ir::new_columns(fields)));
      check.form = Check::Rows::stored;
      plan_.sources.emplace_back(ReadTable{id, source.span, check});
      placed_[index] = {database, id};
    }
    describe(dataset, NodeKind::extract, placed_[index].database, placed_[index].database);
  }

  void place_step(std::size_t index) {
    const auto& dataset = datasets_[index];
    const auto& step = computed_[index] = compute(dataset);
    if (fused_with_load_.contains(index)) return;
    const bool is_reread = dataset.needs_checks() || readers_[index] > 1;
    const bool is_writable = plan_.databases[step.database].is_writable();
    auto checked_in = step.database;
    if (readers_[index] > 0 &&
        (is_writable ? is_reread || step.depth >= deepest_fusion : is_reread && !step.repeatable)) {
      checked_in = is_writable ? step.database : local();
      materialize(index, checked_in);
    } else {
      // Where nothing can be written, the check and the readers each compute it, in one snapshot.
      if (dataset.needs_checks())
        plan_.tasks.emplace_back(
            check_of(dataset, step.database, ir::named(dataset.name, dataset.name, step.query)));
      placed_[index] = {
          step.database, {}, narrow(step.query, dataset.contract), step.repeatable, step.depth};
    }
    describe(dataset, NodeKind::step, step.database, checked_in).is_materialized |=
        placed_[index].depth == 0;
  }

  void materialize(std::size_t index, DatabaseId database) {
    const auto& dataset = datasets_[index];
    const auto& step = computed_[index];
    const auto stage = fill(dataset, step.database, database, step.query);
    const auto rows = ir::scan(stage.id, dataset.name, ir::new_columns(stage.fields));
    if (dataset.needs_checks()) plan_.tasks.emplace_back(check_of(dataset, database, rows));
    const auto narrowed = narrow(rows, dataset.contract);
    placed_[index] = narrowed == rows ? Placed{database, stage.id} : Placed{database, {}, narrowed};
    if (database != step.database) moved_.insert(index);
  }

  Computed compute(const Dataset& dataset) {
    Computed step{choose_database(dataset)};
    step.repeatable = ir::is_repeatable(dataset.query);
    plan_.is_heavy_locally |=
        plan_.databases[step.database].is_local && !ir::is_row_by_row(dataset.query);
    step.query = ir::rewrite(dataset.query, [&](const RelPtr& rel) {
      const auto* input = std::get_if<ir::Input>(&rel->node);
      if (input == nullptr) return rel;
      const auto& source = placed_in(input->dataset, step.database);
      step.repeatable &= source.repeatable;
      step.depth = std::max(step.depth, source.depth + 1);
      return read(source, datasets_[input->dataset].name, input->alias, rel->columns);
    });
    return step;
  }

  DatabaseId choose_database(const Dataset& dataset) {
    const auto inputs = dataset.inputs();
    std::set<DatabaseId> homes;
    for (const auto input : inputs) homes.insert(placed_[input].database);
    if (homes.empty() || profile_.pushdown == Pushdown::disabled) return local();
    for (const auto input : inputs) {
      if (!moved_.contains(input)) continue;
      return fall_back(dataset,
                       fmt("`{}` may give other rows each time, and its database is only read",
                           datasets_[input].name));
    }
    if (homes.size() > 1) {
      const auto labels =
          map_to_vector(homes, [&](DatabaseId id) { return plan_.databases[id].label(); });
      return fall_back(dataset, "its inputs are in different systems: " + join(labels, ", "));
    }
    const auto& there = dialect(*homes.begin());
    auto unsupported = sql::find_unsupported(dataset.query, there);
    if (!unsupported) unsupported = unsupported_rule(dataset.contract, there);
    return unsupported ? fall_back(dataset, fmt("{} cannot keep the meaning of {}", there.name(),
                                                *unsupported))
                       : *homes.begin();
  }

  DatabaseId fall_back(const Dataset& dataset, const std::string& reason) {
    plan_.fallbacks.push_back({dataset.node, reason});
    if (profile_.pushdown == Pushdown::required) {
      mistakes_.add({.code = code::needs_fallback,
                     .message = fmt("`{}` would run locally, because {}", dataset.node, reason),
                     .hint = "set `sql_pushdown: automatic` to allow that",
                     .span = dataset.span,
                     .node = dataset.node});
    }
    return local();
  }

  /// A dataset as one database sees it. It is copied there the first time.
  const Placed& placed_in(std::size_t index, DatabaseId database) {
    const auto& home = placed_[index];
    if (home.database == database) return home;
    const auto [copy, is_new] = copies_.try_emplace({index, database});
    if (is_new)
      copy->second = {database,
                      fill(datasets_[index], home.database, database, read_whole(index)).id};
    return copy->second;
  }

  static RelPtr read(const Placed& placed, const std::string& name, const std::string& alias,
                     const ir::Columns& columns) {
    return placed.table ? ir::scan(*placed.table, alias, columns)
                        : ir::make_rel(ir::Named{name, alias, placed.query}, columns);
  }

  [[nodiscard]] RelPtr read_whole(std::size_t index) const {
    const auto& dataset = datasets_[index];
    return read(placed_[index], dataset.name, dataset.name,
                ir::new_columns(dataset.contract.spec.fields()));
  }

  sql::TableDefinition fill(const Dataset& dataset, DatabaseId from, DatabaseId to,
                            const RelPtr& query) {
    auto stage = new_stage(to, ir::fields_of(query->columns));
    mistakes_.attempt([&] { check_storable(stage, dialect(to), dataset.span); });
    plan_.tasks.emplace_back(Fill{dataset.node, dataset.span, from, to, query, stage});
    note_transfer(dataset.node, from, to);
    return stage;
  }

  static Check check_of(const Dataset& dataset, DatabaseId database, RelPtr rows) {
    return {database, dataset.node, dataset.span, dataset.contract, std::move(rows)};
  }

  // Loads.

  std::size_t open_sink(const Load& load) {
    const auto& table = sink_table(load);
    plan_.unset.append_range(asset(load.asset).unset);
    auto& database = plan_.databases[sink_database(load)];
    const ir::TableId id{table.schema, table.table};
    const bool exact = database.engine->dialect().capabilities().case_sensitive_names;
    for (const auto& other : database.sinks) {
      if (exact ? other != id : !same_name(to_string(other), to_string(id))) continue;
      fail(code::conflicting_loads, load.span,
           fmt("two loads write to the table `{}`", to_string(id)),
           "combine their rows with UNION ALL in a step, and load that");
    }
    database.sinks.insert(std::ranges::upper_bound(database.sinks, id), id);
    return apply_sink_key(datasets_, load, table);
  }

  void plan_write(const Load& load, std::size_t index) {
    const auto& dataset = datasets_[index];
    const auto& table = sink_table(load);
    const auto to = sink_database(load);
    Write write{load.name, asset(load.asset).span, *table.write_mode,
                define_target(dataset.contract.spec, datasets_[load.dataset].contract.spec, table)};
    mistakes_.attempt([&] { check_storable(write.target, dialect(to), write.span); });
    auto stage = new_stage(to, write.target.fields);
    stage.id.schema = table.schema;
    stage.decimals = table.decimals;
    write.check =
        check_of(dataset, to, ir::scan(stage.id, dataset.name, ir::new_columns(stage.fields)));
    if (fused_with_load_.contains(index)) {
      const auto& step = computed_[index];
      const auto rows = ir::named(dataset.name, dataset.name, step.query);
      write.fill = {dataset.node, dataset.span, step.database, to, narrow(rows, dataset.contract),
                    stage};
      write.check.contract = without(dataset.contract, {Rule::Kind::type});
      if (dataset.needs_checks()) write.explanation = check_of(dataset, step.database, rows);
      describe(dataset, NodeKind::step, step.database, to, true);
    } else {
      write.fill = {load.name, load.span, placed_[index].database, to, read_whole(index), stage};
      for (auto& rule : write.check.contract.rules) rule.proof = "already checked";
    }
    note_transfer(dataset.node, write.fill.from, to);
    auto& node = describe({.node = load.name}, NodeKind::load, to, to);
    node = {load.name, NodeKind::load, to, node.rules};
    plan_.writes.push_back(std::move(write));
  }

  // Previews.

  [[nodiscard]] std::size_t find_shown(const std::string& node) const {
    if (const auto* load = find_named(pipeline_.loads, node)) return load->dataset;
    if (const auto* dataset = find_named(datasets_, node)) return dataset - datasets_.data();
    // A step with one output has its node's name.
    const auto dot = node.find('.');
    const auto* only =
        dot != std::string::npos ? find_named(datasets_, node.substr(0, dot)) : nullptr;
    if (only != nullptr && same_name(only->output, node.substr(dot + 1)))
      return only - datasets_.data();
    auto known = names_of(datasets_);
    known.append_range(names_of(pipeline_.loads));
    fail(code::unknown_name, {}, fmt("there is no node or output `{}`", node),
         suggest(node, known, "choices"));
  }

  [[nodiscard]] RelPtr in_source_order(std::size_t index) const {
    const auto* file = std::get_if<ReadFile>(&plan_.sources.back());
    if (file == nullptr) return read_whole(index);
    const auto& rows = file->check.rows;
    return ir::project(ir::sort(rows, {{ir::ref(rows->columns.back())}}),
                       ir::refs({rows->columns.begin(), rows->columns.end() - 1}));
  }

  // The plan as people read it.

  void note_transfer(const std::string& node, DatabaseId from, DatabaseId to) {
    if (from != to)
      plan_.transfers.push_back({node, plan_.databases[from].label(), plan_.databases[to].label()});
  }

  PlannedNode& describe(const Dataset& dataset, NodeKind kind, DatabaseId home,
                        DatabaseId checked_in, bool by_cast = false) {
    const auto [position, is_new] = node_positions_.try_emplace(dataset.node, plan_.nodes.size());
    if (is_new) plan_.nodes.push_back({dataset.node, kind, home});
    auto& node = plan_.nodes[position->second];
    node.database = home;
    const auto prefix = dataset.name.size() > dataset.node.size()
                            ? dataset.name.substr(dataset.node.size() + 1) + ":"
                            : "";
    for (const auto& rule : dataset.contract.rules) {
      auto how = plan_.databases[checked_in].is_local ? Enforcement::locally : Enforcement::in_sql;
      if (by_cast && rule.kind == Rule::Kind::type) how = Enforcement::native;
      node.rules.push_back(
          {prefix + rule.name, rule.proof.empty() ? how : Enforcement::proved, rule.proof});
    }
    return node;
  }

  Plan finish() {
    mistakes_.throw_if_errors();
    for (const auto& parameter : pipeline_.unset_parameters) {
      if (node_positions_.contains(parameter.node)) plan_.unset.push_back(parameter);
    }
    return std::move(plan_);
  }

  const Pipeline& pipeline_;
  const Profile& profile_;
  const Engines& engines_;
  Datasets datasets_;
  Plan plan_;
  Diagnostics mistakes_;
  std::vector<int> readers_;
  std::vector<Placed> placed_;
  std::map<std::size_t, Computed> computed_;
  std::map<std::pair<std::size_t, DatabaseId>, Placed> copies_;
  std::set<std::size_t> fused_with_load_;
  std::set<std::size_t> moved_;  // Computed in a database, but kept locally.
  std::map<std::string, std::size_t> node_positions_;
  int stage_count_ = 0;
};

}  // namespace

Plan plan_run(const Pipeline& pipeline, const Profile& profile, const Engines& engines) {
  return Planner(pipeline, profile, engines).plan_run();
}

Plan plan_preview(const Pipeline& pipeline, const Profile& profile, const Engines& engines,
                  const std::string& node, std::int64_t limit) {
  return Planner(pipeline, profile, engines).plan_preview(node, limit);
}

}  // namespace pactline
