#include "run/trigger_check.hpp"

#include <algorithm>

#include "ir/build.hpp"
#include "pactline/core/format.hpp"
#include "plan/checks.hpp"
#include "plan/placer.hpp"
#include "plan/sinks.hpp"
#include "run/checking.hpp"
#include "run/shapes.hpp"
#include "run/sink_rows.hpp"

namespace pactline::core {
namespace {

/// A sink with a key of its own has a contract without the checks of the node that it loads.
BoundContract all_row_rules(const Write& write) {
  auto contract = without(unproved(write.check.contract), {Rule::Kind::row_count});
  std::map<ir::ColumnId, ir::ExprPtr> own_columns;
  for (std::size_t at = 0; at < contract.row.size(); ++at)
    own_columns[write.target.row[at].id] = ir::ref(contract.row[at]);
  for (const auto& [name, holds] : write.target.checks) {
    if (find_named(contract.rules, name) != nullptr) continue;
    contract.rules.push_back({Rule::Kind::check,
                              name,
                              fmt("must pass check `{}`", name),
                              {},
                              ir::substitute(holds, own_columns)});
  }
  return contract;
}

/// Of a table with versions, it reads the current ones, or this run's snapshot.
Check check_as_stored(const Write& write, const Workspace& workspace) {
  auto check = write.check;
  check.contract = all_row_rules(write);
  check.form = Check::Rows::stored;
  auto& row = check.contract.row;
  if (const auto versions = version_fields(write.mode); !versions.empty()) {
    const auto time = ir::ref(row.emplace_back(ir::new_columns({versions.back()}).front()));
    check.selection = write.mode == WriteMode::history
                          ? ir::call(ir::Fn::is_null, {time})
                          : ir::call(ir::Fn::equal,
                                     {time, late_value(write.time_parameter(), Kind::timestamptz)});
  }
  check.rows = live_rows(write, names_of(row));
  if (const auto unsupported = unsupported_rule(check.contract, workspace.dialect())) {
    fail(code::missing_capability, write.span,
         fmt("`{}` has a trigger, so its rows must be checked as they are stored, and {} cannot "
             "guarantee the right answer for {}",
             to_string(write.target.id), workspace.dialect().name(), *unsupported),
         "give the load a `contract` without that rule");
  }
  Diagnostics mistakes;
  check = match_source({.span = write.span, .check = check}, workspace.table(write.target.id),
                       workspace.dialect(), mistakes);
  mistakes.throw_if_errors();
  return check;
}

}  // namespace

TriggerCheck::TriggerCheck(const Write& write, const Workspace& workspace)
    : write_(write), workspace_(workspace), check_(check_as_stored(write, workspace)) {
  if (write.mode != WriteMode::replace)
    invalid_before_ = run_check(check_, workspace).violations.rows;
}

void TriggerCheck::verify() const {
  require_at_most(invalid_before_, check_);
  const auto& key = check_.contract.spec.key;
  if (invalid_before_ == 0 || key.empty()) return;
  // The load may have replaced an invalid row with another. One whose key was changed could be any.
  auto check = check_;
  const auto moved = without_partner(staged_rows(write_, key), live_rows(write_, key), key);
  if (write_.mode == WriteMode::update || workspace_.count_rows(moved) == 0)
    check.among = staged_rows(write_, key);
  require_at_most(0, check);
}

void TriggerCheck::require_at_most(std::int64_t invalid_rows, const Check& check) const {
  const auto violations = run_check(check, workspace_).violations;
  if (violations.rows <= invalid_rows) return;
  auto failure = describe_violations(check, violations);
  failure.message += fmt(", as stored in `{}`", to_string(write_.target.id));
  failure.hint =
      "the rows were valid until a trigger or a rule of the table changed them: fix "
      "that, or change the contract";
  throw Error(failure);
}

}  // namespace pactline::core
