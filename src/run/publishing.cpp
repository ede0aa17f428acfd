#include "run/publishing.hpp"

#include <algorithm>
#include <ranges>

#include "base/format.hpp"
#include "ir/build.hpp"

namespace pactline {
namespace {

std::vector<Names> keys_of(const sql::TableDefinition& table) {
  auto keys = table.uniques;
  if (!table.key.empty()) keys.insert(keys.begin(), table.key);
  return keys;
}

bool mentions(const Names& names, const std::string& name) {
  return std::ranges::any_of(names, [&](const auto& other) { return same_name(other, name); });
}

class Publisher {
 public:
  Publisher(const std::map<const Write*, std::int64_t>& writes, Workspace& workspace)
      : staged_(writes), workspace_(workspace), sql_(workspace.statements()) {
    for (std::vector waiting(std::from_range, writes | std::views::keys); !waiting.empty();) {
      const auto has_waiting_parent = [&](const Write* child) {
        return std::ranges::any_of(waiting, [&](const Write* parent) {
          return parent != child && !links(*parent, *child).empty();
        });
      };
      auto next = std::ranges::find_if_not(waiting, has_waiting_parent);
      if (next == waiting.end()) next = waiting.begin();  // Any order serves a circle as well.
      parents_first_.push_back(*next);
      waiting.erase(next);
    }
  }

  void publish(const OnBehalfOf& on_behalf_of) {
    const bool children_go_first = workspace_.dialect().capabilities().deletes_parent_after_child;
    for (const auto* write : parents_first_) {
      on_behalf_of(*write, [&] {
        if (write->mode == WriteMode::replace && !children_go_first) refuse_orphans(*write, true);
      });
    }
    for (const auto* write : parents_first_ | std::views::reverse) {
      if (write->mode == WriteMode::replace) on_behalf_of(*write, [&] { delete_stale(*write); });
    }
    for (const auto* write : parents_first_) {
      on_behalf_of(*write, [&] {
        const auto change = publication(*write);
        if (const auto update = sql_.update_changed(change)) workspace_.execute(*update);
        confirm(*write, workspace_.execute(sql_.insert_missing(change)));
      });
    }
  }

 private:
  [[nodiscard]] const sql::StoredTable& stored(const Write& write) const {
    return workspace_.table(write.target.id);
  }

  [[nodiscard]] std::vector<sql::ForeignKey> links(const Write& parent, const Write& child) const {
    auto keys = stored(parent).referenced_by;
    std::erase_if(keys, [&](const auto& key) { return key.child != stored(child).id; });
    return keys;
  }

  /// Rows can be matched by key only if the table holds each key once.
  [[nodiscard]] sql::Publication publication(const Write& write) const {
    const auto& table = stored(write);
    const auto& key = write.target.key;
    sql::Publication change{write.fill.table.id, write.target.id, names_of(write.target.fields)};
    if (write.mode != WriteMode::replace || key.empty() || !table.enforces_unique(key))
      return change;
    change.key = key;
    // UPDATE cannot exchange two unique values, and a row cannot wait for it to leave a parent that
    // is about to go.
    auto fixed = table.unique_columns;
    for (const auto* parent : parents_first_) {
      if (parent == &write || parent->mode != WriteMode::replace) continue;
      for (const auto& link : links(*parent, write)) fixed.append_range(link.child_columns);
    }
    for (const auto& name : change.columns) {
      if (mentions(fixed, name) && !mentions(key, name)) change.fixed.push_back(name);
    }
    return change;
  }

  /// A trigger can skip or keep a row without any error.
  void confirm(const Write& write, std::int64_t inserted) const {
    auto landed = inserted;
    if (write.mode == WriteMode::replace) {
      const auto count = ir::aggregate(ir::scan(write.target.id, "live", {}), {},
                                       {{"rows", ir::call(ir::Fn::count, {})}});
      landed = std::get<std::int64_t>(workspace_.fetch(count).at(0)[0]);
    }
    if (landed == staged_.at(&write)) return;
    fail(code::statement_failed, write.span,
         fmt("`{}` was given {}, but took {}", to_string(write.target.id),
             counted(staged_.at(&write), "row"), with_commas(landed)),
         "look for a trigger or a rule on the table that skips rows");
  }

  void delete_stale(const Write& write) {
    const auto change = publication(write);
    for (const auto& statement : sql_.before_replace(change)) workspace_.execute(statement);
    refuse_orphans(write, false);
    workspace_.execute(sql_.delete_stale(change));
  }

  /// The engine itself stops a delete that would orphan a row, but not one that would cascade.
  void refuse_orphans(const Write& write, bool of_any_key) {
    const auto change = publication(write);
    for (const auto& key : stored(write).referenced_by) {
      const bool goes_too = key.child == stored(write).id && change.key.empty();
      if (!of_any_key && (!key.cascades || goes_too)) continue;
      const auto count =
          std::get<std::int64_t>(workspace_.fetch(sql_.count_orphans(change, key)).at(0)[0]);
      if (count == 0) continue;
      fail(code::referenced_rows, write.span,
           fmt("replacing `{}` would delete rows to which {} of `{}` refer",
               to_string(write.target.id), counted(count, "row"), key.child.name),
           "keep those rows in the load, with their unique columns unchanged, or first remove what "
           "refers to them");
    }
  }

  const std::map<const Write*, std::int64_t>& staged_;
  Workspace& workspace_;
  sql::Statements sql_;
  std::vector<const Write*> parents_first_;
};

}  // namespace

std::vector<Check> checks_over_table(const Write& write, const Workspace& workspace,
                                     bool thorough) {
  const auto& target = workspace.table(write.target.id);
  // Where a value can be stored in several spellings, the table's own key does not see a repeat.
  const auto has_one_spelling = [&](const std::string& name) {
    return workspace.dialect().has_one_spelling(find_named(write.target.fields, name)->type);
  };
  std::vector<Check> checks;
  for (const auto& key :
       write.mode == WriteMode::append ? keys_of(write.target) : std::vector<Names>{}) {
    if (!thorough && target.enforces_unique(key) && std::ranges::all_of(key, has_one_spelling))
      continue;
    Contract contract{.name = write.check.contract.spec.name, .key = key};
    for (const auto& name : key)
      contract.columns.push_back(
          {.name = name, .domain = {find_named(write.target.fields, name)->type, true}});
    auto bound = bind_contract(contract);
    std::erase_if(bound.rules, [](const Rule& rule) { return rule.kind != Rule::Kind::unique; });
    bound.rules.front().requirement = fmt("must be unique in `{}`", to_string(write.target.id));
    const auto scan = [&](const ir::TableId& table, const char* alias) {
      return ir::scan(table, alias, ir::new_columns(contract.fields()));
    };
    checks.push_back(
        {write.check.database, write.node, write.span, bound,
         ir::union_all({scan(write.target.id, "live"), scan(write.fill.table.id, "staged")})});
  }
  return checks;
}

void publish(const std::map<const Write*, std::int64_t>& writes, Workspace& workspace,
             const OnBehalfOf& on_behalf_of) {
  Publisher(writes, workspace).publish(on_behalf_of);
}

}  // namespace pactline
