#include "run/losses.hpp"

#include <algorithm>

#include "ir/build.hpp"
#include "pactline/core/format.hpp"
#include "run/sink_rows.hpp"

namespace pactline::core {
namespace {

/// What tells one row from another: the key, or else all that can be compared. The table may still
/// lack a column that the load is to add.
Names identity_columns(const Write& write, const sql::StoredTable& live) {
  const auto& contract = write.check.contract;
  Names names;
  for (const auto& column : contract.row) {
    const bool identifies = contract.spec.key.empty()
                                ? can_be_key(column.type.kind)
                                : std::ranges::contains(contract.spec.key, column.name);
    if (identifies && live.find(column.name) != nullptr) names.push_back(column.name);
  }
  return names;
}

/// By groups, since a join could not match nulls in linear time.
std::int64_t count_departures(const Write& write, const Workspace& workspace) {
  const auto names = identity_columns(write, workspace.table(write.target.id));
  const auto weighted = [](const ir::RelPtr& rows, std::int64_t weight) {
    return ir::extend(rows, {{"_pactline_weight", ir::integer(weight)}});
  };
  const auto both = ir::union_all({weighted(replaced_rows(write, names), 1),
                                   weighted(select_columns(staged_rows(write, names), names), -1)});
  auto keys = ir::refs(both->columns);
  const auto balance = ir::call(ir::Fn::sum, {keys.back().expr});
  keys.pop_back();
  const auto groups = ir::aggregate(both, keys, {{"_pactline_balance", balance}});
  return workspace.count_rows(ir::filter(
      groups, ir::call(ir::Fn::greater, {ir::ref(groups->columns.back()), ir::integer(0)})));
}

[[noreturn]] void refuse_loss(const Overwrite& overwrite, std::string message, std::string hint) {
  throw Error(Diagnostic{.code = code::rows_would_be_lost,
                         .message = std::move(message),
                         .hint = std::move(hint),
                         .span = overwrite.span,
                         .node = overwrite.node});
}

void check_empty_sources(const Overwrite& overwrite,
                         const std::function<bool(const std::string&)>& is_empty) {
  if (overwrite.new_rows > 0) return;
  const auto& sources = overwrite.safeguards.sources;
  const auto empty = std::ranges::find_if(sources, is_empty);
  const auto old_rows = empty == sources.end() ? 0 : overwrite.count_old_rows();
  if (old_rows == 0) return;
  refuse_loss(overwrite,
              fmt("`{}` has no rows, which would empty `{}` of its {}", *empty, overwrite.sink,
                  counted(old_rows, "row")),
              fmt("see whether the source is complete; if it may be empty, set `allow_empty: true` "
                  "on the asset that `{}` extracts",
                  *empty));
}

void check_mostly_invalid(const Overwrite& overwrite, const Tallies& tallies) {
  const auto dataset = std::ranges::find_if(overwrite.screens, [&](const auto& name) {
    const auto& tally = tallies.at(name);
    return !tally.has_limit && tally.invalid * 2 > tally.rows;
  });
  if (dataset == overwrite.screens.end()) return;
  if (overwrite.count_lost_rows() == 0) return;
  const auto& tally = tallies.at(*dataset);
  refuse_loss(
      overwrite,
      fmt("{} of the {} of `{}` are invalid, and without them `{}` would lose published rows",
          with_commas(tally.invalid), counted(tally.rows, "row"), *dataset, overwrite.sink),
      fmt("fix the rows or the contract, or set `max_invalid` on `{}` to accept that many",
          *dataset));
}

void check_shrinkage(const Overwrite& overwrite) {
  const auto& limit = overwrite.safeguards.max_shrink;
  const auto old_rows = limit ? overwrite.count_old_rows() : 0;
  if (!limit || !limit->is_exceeded_by(old_rows - overwrite.new_rows, old_rows)) return;
  refuse_loss(
      overwrite,
      fmt("`{}` would replace {} of `{}` with {}, which is more than `max_shrink: {}` allows",
          overwrite.node, counted(old_rows, "row"), overwrite.sink, with_commas(overwrite.new_rows),
          limit->text),
      "see whether the source is complete, or raise `max_shrink`");
}

}  // namespace

bool overwrites(WriteMode mode) {
  return mode == WriteMode::replace || mode == WriteMode::history ||
         mode == WriteMode::delete_insert;
}

Overwrite overwrite_of(const Write& write, std::int64_t rows, const Workspace& workspace) {
  return {write.node,
          write.span,
          write.screens,
          write.safeguards,
          to_string(write.target.id),
          rows,
          [&] { return workspace.count_rows(replaced_rows(write, {})); },
          [&] { return count_departures(write, workspace); }};
}

void check_losses(const Overwrite& overwrite, const Tallies& tallies,
                  const std::function<bool(const std::string&)>& is_empty) {
  check_empty_sources(overwrite, is_empty);
  check_mostly_invalid(overwrite, tallies);
  check_shrinkage(overwrite);
}

void refuse_all_invalid(const Names& screens, const Tallies& tallies, const std::string& node,
                        const std::string& sink) {
  for (const auto& dataset : screens) {
    const auto& tally = tallies.at(dataset);
    if (tally.invalid == 0 || tally.invalid < tally.rows) continue;
    throw Error(Diagnostic{
        .code = code::broken_contract,
        .message =
            fmt("every row of `{}` is invalid, which would leave `{}` with none", dataset, sink),
        .hint = "fix the rows, or change the contract",
        .node = node});
  }
}

}  // namespace pactline::core
