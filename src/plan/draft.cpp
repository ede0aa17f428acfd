#include "plan/draft.hpp"

#include <algorithm>

#include "pactline/core/format.hpp"
#include "plan/capabilities.hpp"
#include "plan/sinks.hpp"
#include "sql/query_printer.hpp"
#include "sql/support.hpp"

namespace pactline::core {

Draft::Draft(const std::string& pipeline, const Profile& for_profile, const Engines& engines)
    : profile(for_profile),
      plan{.pipeline = pipeline,
           .profile = profile.name,
           .limits = profile.limits,
           .local_engine = engines.local.get()},
      engines_(engines) {}

DatabaseId Draft::local() {
  const auto found = std::ranges::find(plan.databases, true, &Database::is_local);
  if (found != plan.databases.end()) return found - plan.databases.begin();
  plan.databases.push_back({.name = "local", .engine = engines_.local.get(), .is_local = true});
  return plan.databases.size() - 1;
}

DatabaseId Draft::database_of(const Resource& resource) {
  const auto& engine = engines_.for_resource(resource);
  auto address = engine.locate(resource, profile.folder);
  plan.unset.append_range(resource.unset);
  // A file gets another identity when it is created, which another run may just have done.
  const auto is_same = [&](const Address& known) {
    return known.identity == address.identity ||
           (!known.file.empty() &&
            engine.locate(known.resource, profile.folder).identity == address.identity);
  };
  for (DatabaseId id = 0; id < plan.databases.size(); ++id) {
    if (database(id).engine == &engine && is_same(database(id).address)) return id;
  }
  check_requirements(plan.databases.emplace_back(resource.name, &engine, std::move(address)));
  return plan.databases.size() - 1;
}

DatabaseId Draft::database_of(const TableAsset& table) {
  return database_of(*find_named(profile.resources, table.resource.name));
}

FileAsset Draft::use_file(const Reference& name) {
  auto file = std::get<FileAsset>(asset(name).place);
  plan.unset.append_range(asset(name).unset);
  if (file.resource) {
    file.store = *find_named(profile.stores, file.resource->name);
    plan.unset.append_range(file.store->unset);
  }
  return file;
}

void Draft::check_requirements(const Database& database) {
  const auto& dialect = database.engine->dialect();
  for (const auto& [name, span] : profile.required) {
    const auto has = has_capability(name, dialect);
    if (has.value_or(false)) continue;
    const auto close = nearest(name, capability_names(dialect));
    mistakes.add(
        {.code = code::missing_capability,
         .message = fmt("{} lacks the capability `{}`", database.label(), name),
         .hint = has.has_value() ? "use another engine, or remove it from `requires`"
                 : close ? fmt("did you mean `{}`?", *close)
                         : "no engine has it; `pactline help functions` lists the capabilities",
         .span = span,
         .dialect = database.engine_name()});
  }
}

// Staging tables go beside a sink, where the user is known to have rights.
ir::TableId Draft::new_table_id(DatabaseId id) {
  auto table = database(id).stage_place;
  table.stage = ++table_count_;
  return table;
}

sql::TableDefinition Draft::new_stage(DatabaseId id, const Fields& fields) {
  return {new_table_id(id), all_nullable(fields)};
}

ir::RelPtr Draft::fill(const Dataset& dataset, DatabaseId from, DatabaseId to,
                       const ir::RelPtr& query) {
  auto columns = query->columns;
  const auto names = sql::distinct_names(columns);
  for (std::size_t at = 0; at < columns.size(); ++at)
    columns[at] = {columns[at].id, names[at], columns[at].type};
  const auto stage = new_stage(to, ir::fields_of(columns));
  mistakes.attempt([&] { check_storable(stage, dialect(to), dataset.span); });
  plan.tasks.emplace_back(Fill{dataset.node, dataset.span, from, to, query, stage});
  note_transfer(dataset.node, from, to);
  return ir::scan(stage.id, dataset.name, columns);
}

void Draft::note_transfer(const std::string& node, DatabaseId from, DatabaseId to) {
  if (from != to) plan.transfers.push_back({node, database(from).label(), database(to).label()});
}

void Draft::note_fallback(const Dataset& dataset, const std::string& reason, bool is_native) {
  plan.fallbacks.push_back({dataset.node, reason, is_native});
  if (profile.pushdown != Pushdown::required) return;
  mistakes.add({.code = code::needs_fallback,
                .message = fmt("`{}` would run {}, because {}", dataset.node,
                               is_native ? "its native function" : "locally", reason),
                .hint = "set `sql_pushdown: automatic` to allow that",
                .span = dataset.span,
                .node = dataset.node});
}

PlannedNode& Draft::note_node(const std::string& name, NodeKind kind, DatabaseId home) {
  const auto [position, is_new] = node_positions_.try_emplace(name, plan.nodes.size());
  auto& node = is_new ? plan.nodes.emplace_back(name) : plan.nodes[position->second];
  node.kind = kind;
  node.database = home;
  return node;
}

void Draft::note_rules(const Dataset& dataset, DatabaseId checked_in, bool by_cast) {
  auto rules = dataset.contract.rules;
  rules.append_range(dataset.references);
  for (const auto& rule : rules) {
    auto how = database(checked_in).is_local ? Enforcement::locally : Enforcement::in_sql;
    if (rule.holds && sql::find_unsupported(rule.holds, dialect(checked_in)))
      how = Enforcement::locally;
    if (by_cast && rule.kind == Rule::Kind::type) how = Enforcement::native;
    note_rule(dataset, {rule.name, rule.proof.empty() ? how : Enforcement::proved, rule.proof});
  }
  for (const auto& validator : dataset.contract.spec.validators)
    note_rule(dataset, {validator.name, Enforcement::locally});
  for (const auto& rule : dataset.contract.unchecked) note_unchecked(dataset, rule);
}

void Draft::note_rule(const Dataset& dataset, PlannedRule rule) {
  if (dataset.name.size() > dataset.node.size())
    rule.name = dataset.name.substr(dataset.node.size() + 1) + ":" + rule.name;
  plan.nodes[node_positions_.at(dataset.node)].rules.push_back(std::move(rule));
}

void Draft::note_unchecked(const Dataset& dataset, const UncheckedRule& rule) {
  note_rule(dataset,
            {rule.name, rule.is_prose() ? Enforcement::prose : Enforcement::waived, rule.reason});
  if (rule.is_prose()) return;
  const auto& name = unenforced_.emplace_back(dataset.contract.spec.name + "." + rule.name);
  if (find_named(profile.waived, name) != nullptr) return;
  mistakes.add({.code = code::unenforced_rule,
                .message = fmt("the rule `{}` cannot be enforced on `{}`: {}", name, dataset.node,
                               rule.reason),
                .hint = fmt("change the contract, or to run without the rule, list `{}` under "
                            "`waive` in profile `{}`",
                            name, profile.name),
                .span = rule.span,
                .node = dataset.node});
}

void Draft::report_idle_waivers() {
  for (const auto& [name, span] : profile.waived) {
    if (has_name(unenforced_, name)) continue;
    const auto close = nearest(name, unenforced_);
    mistakes.warn(
        code::idle_waiver, span, fmt("`{}` waives nothing", name),
        close ? fmt("did you mean `{}`?", *close)
              : "remove it from `waive`: only a rule that Pactline cannot enforce can be waived");
  }
}

Plan Draft::finish(const Pipeline& pipeline) {
  mistakes.throw_if_errors();
  plan.warnings = mistakes.all();
  plan.hidden = pipeline.hidden;
  for (const auto& parameter : pipeline.unset_parameters) {
    if (node_positions_.contains(parameter.node)) plan.unset.push_back(parameter);
  }
  return std::move(plan);
}

Fields all_nullable(Fields fields) {
  for (auto& field : fields) field.nullable = true;
  return fields;
}

}  // namespace pactline::core
