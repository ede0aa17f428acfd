/// The part of Placer for invalid rows, and for the rules that a dataset's own check leaves out.

#include "bind/measures.hpp"
#include "ir/build.hpp"
#include "pactline/core/format.hpp"
#include "plan/checks.hpp"
#include "plan/placer.hpp"
#include "sql/support.hpp"

namespace pactline::core {

void Placer::finish_checks(std::size_t index, Check check) {
  const auto& dataset = datasets_[index];
  const auto home = check.database;
  const auto& dialect = draft_.dialect(home);
  auto remaining = supported_by(check.contract, dialect, false);
  if (const auto unsupported = unsupported_rule(check.contract, dialect)) {
    draft_.note_fallback(dataset,
                         fmt("{} cannot guarantee the right answer for {} in one of its checks",
                             dialect.name(), *unsupported));
  }
  check.contract = dataset.drops_rows() ? supported_by(check.contract, dialect, true)
                                        : without_rules(check.contract);
  for (const auto& rule : dataset.references) {
    const auto parent = inputs_in(rule.parents).front();
    const bool reaches = placed_[parent].database == home || draft_.database(home).is_writable();
    if (!reaches)
      draft_.note_fallback(
          dataset, fmt("it refers to `{}`, which is in another system", datasets_[parent].name));
    const auto where = reaches ? home : draft_.local();
    (reaches ? check.contract : remaining).rules.emplace_back(rule).parents =
        parents_in(rule, where);
  }
  add_check(index, std::move(check));
  if (!has_work(remaining)) return;
  auto local = check_of(dataset, draft_.local(), placed_in(index, draft_.local()).rows);
  local.contract = std::move(remaining);
  add_check(index, std::move(local));
}

// Only the keys are copied.
ir::RelPtr Placer::parents_in(const Rule& rule, DatabaseId database) {
  const auto parent = inputs_in(rule.parents).front();
  Placed keys{placed_[parent].database};
  const auto rows = link(rule.parents, keys);
  return keys.database == database ? rows
                                   : draft_.fill(datasets_[parent], keys.database, database, rows);
}

void Placer::add_check(std::size_t index, Check check) {
  const auto& dataset = datasets_[index];
  if (!dataset.drops_rows()) {
    if (has_work(check.contract)) draft_.plan.tasks.emplace_back(std::move(check));
    return;
  }
  const CheckQueries queries(check);
  const auto valid = queries.valid_rows();
  const auto columns = ir::refs({valid->columns.begin(), valid->columns.end() - 1});
  placed_[index] = ordered_[index] = {check.database, ir::project(valid, columns)};
  ordered_[index].rows = ir::project(ir::sort(valid, {{ir::ref(valid->columns.back())}}), columns);
  if (dataset.invalid_rows.quarantine)
    keep_invalid(index, {check.database, queries.invalid_rows()});
  std::erase_if(copies_, [&](const auto& copy) { return copy.first.first == index; });
  const auto database = check.database;
  draft_.plan.tasks.emplace_back(Screen{dataset.name, std::move(check), dataset.invalid_rows});
  if (readers_[index] > 1 && draft_.database(database).is_writable()) {
    placed_[index].rows = draft_.fill(dataset, database, database, placed_[index].rows);
  }
}

void Placer::keep_invalid(std::size_t index, Placed invalid) {
  const auto& dialect = draft_.dialect(invalid.database);
  if (const auto unsupported = sql::find_unsupported(invalid.rows, dialect)) {
    draft_.mistakes.error(
        code::missing_capability, datasets_[index].invalid_rows.quarantine->span,
        fmt("{} cannot guarantee the right answer for {}, which this quarantine needs",
            dialect.name(), *unsupported),
        "use `on_invalid: reject`, or leave the column out of the contract");
  }
  invalid_[index].push_back(std::move(invalid));
}

void Placer::add_measurements(std::size_t index) {
  auto& tasks = draft_.plan.tasks;
  for (const auto& measure : datasets_[index].contract.measures) add_measurement(index, measure);
  if (auto* last = tasks.empty() ? nullptr : std::get_if<Measurement>(&tasks.back()))
    last->is_last = true;
}

void Placer::add_measurement(std::size_t index, BoundMeasure measure) {
  const auto& dataset = datasets_[index];
  Placed where{placed_[index].database};
  const auto unsupported_there = [&] {
    return sql::find_unsupported(measure.query, draft_.dialect(where.database));
  };
  if (const auto unsupported = unsupported_there();
      unsupported && !draft_.database(where.database).is_local) {
    draft_.note_fallback(
        dataset, fmt("{} cannot guarantee the right answer for {} in its rule `{}`",
                     draft_.dialect(where.database).name(), *unsupported, measure.spec.name));
    where.database = draft_.local();
  }
  if (const auto unsupported = unsupported_there())
    return draft_.note_unchecked(
        dataset, set_aside(measure.spec, "the local engine cannot guarantee the right answer for " +
                                             *unsupported));
  const auto over_dataset = [&](const ir::RelPtr& rel) {
    const auto* input = std::get_if<ir::Input>(&rel->node);
    return input == nullptr ? rel : ir::make_rel(ir::Input{index, input->alias}, rel->columns);
  };
  measure.query = link(ir::rewrite(measure.query, over_dataset), where);
  const bool is_local = draft_.database(where.database).is_local;
  draft_.plan.is_heavy_locally |= is_local;
  draft_.note_rule(dataset,
                   {measure.spec.name, is_local ? Enforcement::locally : Enforcement::in_sql});
  draft_.plan.tasks.emplace_back(
      Measurement{dataset.node, dataset.contract.spec.name, where.database, std::move(measure)});
}

Placer::Placed Placer::invalid_rows(std::size_t index) {
  const auto& parts = invalid_.at(index);
  if (parts.size() == 1) return parts.front();
  const auto local = draft_.local();
  return {local, ir::union_all(map_to_vector(parts, [&](const Placed& part) {
            return part.database == local
                       ? part.rows
                       : draft_.fill(datasets_[index], part.database, local, part.rows);
          }))};
}

}  // namespace pactline::core
