#include "run/table_keys.hpp"

#include <algorithm>

#include "pactline/core/format.hpp"
#include "run/sink_rows.hpp"

namespace pactline::core {
namespace {

/// The values that the table will have in these columns. In a transaction, the rows that a write
/// deletes are gone already.
ir::RelPtr values_after(const Write& write, const Names& unique, bool has_deleted) {
  auto needed = unique;
  needed.append_range(write.match);
  const auto live = [&] { return live_rows(write, needed); };
  const auto staged = [&] { return staged_rows(write, needed); };
  const auto both = [&](const ir::RelPtr& kept, const ir::RelPtr& written) {
    return ir::union_all({select_columns(kept, unique), select_columns(written, unique)});
  };
  if (write.mode == WriteMode::history) return replaced_rows(write, unique);
  if (write.mode == WriteMode::delete_insert && !has_deleted)
    return both(untouched_rows(write, unique), staged());
  if (write.mode != WriteMode::merge && write.mode != WriteMode::update)
    return both(live(), staged());
  if (unique == write.match) return select_columns(live(), unique);
  return both(
      without_partner(live(), staged(), write.match),
      write.mode == WriteMode::merge ? staged() : with_partner(staged(), live(), write.match));
}

Check check_unique(const Write& write, const Names& unique, const Workspace& workspace) {
  Contract contract{.name = write.check.contract.spec.name, .key = unique};
  for (const auto& name : unique)
    contract.columns.push_back(
        {.name = name, .domain = {find_named(write.target.fields, name)->type, true}});
  auto bound = bind_contract(contract);
  std::erase_if(bound.rules, [](const Rule& rule) { return rule.kind != Rule::Kind::unique; });
  auto& rule = bound.rules.front();
  rule.requirement = fmt("must be unique in `{}`", to_string(write.target.id));
  if (unique.size() == 1 && unique != write.check.contract.spec.key)
    rule.name = unique.front() + ".unique";
  return {write.check.database, write.node, write.span, bound,
          values_after(write, unique, workspace.commit_scope() == sql::CommitScope::session)};
}

}  // namespace

std::vector<Check> checks_over_table(const Write& write, const Workspace& workspace,
                                     bool thorough) {
  const auto& table = workspace.table(write.target.id);
  // The staged rows are the whole table, or the whole of a new version.
  if (write.mode == WriteMode::replace || write.mode == WriteMode::append_snapshot) return {};
  if (write.mode == WriteMode::history) return {check_unique(write, write.match, workspace)};

  // Where a value can be stored in several spellings, the table's own key does not see a repeat.
  const auto has_one_spelling = [&](const std::string& name) {
    return workspace.dialect().has_one_spelling(find_named(write.target.fields, name)->type);
  };
  auto uniques = write.target.uniques;
  if (!write.target.key.empty()) uniques.insert(uniques.begin(), write.target.key);
  std::vector<Check> checks;
  for (const auto& unique : uniques) {
    if (thorough || !table.enforces_unique(unique) ||
        !std::ranges::all_of(unique, has_one_spelling))
      checks.push_back(check_unique(write, unique, workspace));
  }
  return checks;
}

}  // namespace pactline::core
