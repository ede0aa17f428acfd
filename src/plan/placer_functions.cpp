#include "pactline/core/format.hpp"
#include "plan/checks.hpp"
#include "plan/placer.hpp"

/// The part of Placer for the code of a program: native functions and validators.
namespace pactline::core {
namespace {

/// `from` says where a column is in an extract's source, and not in rows that the run has made.
BoundContract under_own_names(BoundContract contract) {
  contract.spec.forget_sources();
  return contract;
}

}  // namespace

bool Placer::try_function(std::size_t index) {
  const auto& dataset = datasets_[index];
  if (!dataset.function) return false;
  const auto reason = !dataset.query ? "it has no SQL that can run here"
                      : draft_.profile.pushdown == Pushdown::disabled
                          ? "the profile disables `sql_pushdown`"
                          : find_obstacle(dataset);
  if (!reason) return false;
  fused_with_load_.erase(index);
  auto& tasks = draft_.plan.tasks;
  if (calls_.try_emplace(dataset.node, tasks.size()).second) {
    draft_.note_fallback(dataset, *reason, true);
    const auto inputs = map_to_vector(
        dataset.ports, [&](const NamedDataset& port) { return fetch(port.dataset, dataset.node); });
    tasks.emplace_back(CallFunction{dataset.node, dataset.span, inputs, dataset.function});
  }
  auto listed = dataset;
  listed.contract = unproved(dataset.contract);
  Check check;
  auto rows = stage_locally(index, under_own_names(listed.contract), {.path = dataset.name},
                            {dataset.invalid_rows.action, false}, check);
  rows.check.remedy = check.remedy = "fix its native function";
  tasks.emplace_back(
      ReadOutput{calls_.at(dataset.node), dataset.function->output, std::move(rows)});
  draft_.note_node(dataset.node, NodeKind::step, draft_.local());
  draft_.note_rules(listed, draft_.local());
  finish_checks(index, std::move(check));
  return true;
}

// The rows that were judged are the ones that go on, since a second read could give others.
void Placer::add_validation(std::size_t index) {
  const auto& dataset = datasets_[index];
  const auto& validators = dataset.contract.spec.validators;
  if (validators.empty() || validated_.contains(index)) return;
  if (!draft_.database(placed_[index].database).is_local)
    draft_.note_fallback(dataset, fmt("its rule `{}` is a function", validators.front().name));
  auto& tasks = draft_.plan.tasks;
  tasks.emplace_back(CallFunction{dataset.node, dataset.span, {fetch(index, dataset.node)}});
  FileLayout layout(dataset.invalid_rows.action, false);
  layout.has_lines = false;
  Check check;
  auto rows = stage_locally(index, under_own_names(without_rules(dataset.contract)),
                            {.path = dataset.name}, layout, check);
  rows.check.remedy = check.remedy = "fix the rows";
  tasks.emplace_back(ReadOutput{tasks.size() - 1, 0, std::move(rows)});
  computed_.erase(index);
  std::erase_if(copies_, [&](const auto& copy) { return copy.first.first == index; });
  add_check(index, std::move(check));
}

CallFunction::Input Placer::fetch(std::size_t index, const std::string& reader) {
  const auto placed = checked_in_order(index);
  if (!draft_.database(placed.database).is_local)
    draft_.note_transfer(reader, placed.database, draft_.local());
  return {placed.database, placed.rows};
}

}  // namespace pactline::core
