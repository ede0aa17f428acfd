#include "run/sink_rows.hpp"

#include <algorithm>

#include "ir/build.hpp"
#include "plan/draft.hpp"

namespace pactline::core {
namespace {

using ir::Fn;
using ir::RelPtr;

RelPtr scan_columns(const Write& write, const ir::TableId& table, const std::string& alias,
                    const Names& names) {
  auto fields = all_nullable(write.target.fields);
  std::erase_if(fields,
                [&](const Field& field) { return !std::ranges::contains(names, field.name); });
  return ir::scan(table, alias, ir::new_columns(fields));
}

RelPtr by_partner(const RelPtr& rows, const RelPtr& other, const Names& key, Fn test) {
  const auto on = map_to_vector(key, [&](const auto& name) {
    return ir::call(Fn::equal, {ir::column_named(rows, name), ir::column_named(other, name)});
  });
  return ir::project(ir::filter(ir::join(ir::JoinKind::left, rows, other, ir::all_of(on)),
                                ir::call(test, {ir::column_named(other, key.front())})),
                     ir::refs(rows->columns));
}

/// Null is a partition too.
RelPtr by_partition(const Write& write, const Names& columns, Fn test) {
  auto needed = columns;
  needed.append_range(write.match);
  const auto live = live_rows(write, needed);
  const auto partitions =
      ir::extend(ir::distinct(staged_rows(write, write.match)), {{"is_staged", ir::boolean(true)}});
  const auto on = map_to_vector(write.match, [&](const auto& name) {
    return ir::call(find_named(write.target.fields, name)->nullable ? Fn::not_distinct : Fn::equal,
                    {ir::column_named(live, name), ir::column_named(partitions, name)});
  });
  const auto joined = ir::join(ir::JoinKind::left, live, partitions, ir::all_of(on));
  return select_columns(ir::filter(joined, ir::call(test, {ir::ref(joined->columns.back())})),
                        columns);
}

}  // namespace

RelPtr live_rows(const Write& write, const Names& columns) {
  return scan_columns(write, write.target.id, "live", columns);
}

RelPtr staged_rows(const Write& write, const Names& columns) {
  return scan_columns(write, write.fill.table.id, "staged", columns);
}

RelPtr replaced_rows(const Write& write, const Names& columns) {
  if (write.mode == WriteMode::delete_insert) return by_partition(write, columns, Fn::is_not_null);
  if (write.mode != WriteMode::history) return select_columns(live_rows(write, columns), columns);
  auto needed = columns;
  needed.push_back(write.target.fields.back().name);
  const auto versions = live_rows(write, needed);
  return select_columns(
      ir::filter(versions, ir::call(Fn::is_null, {ir::ref(versions->columns.back())})), columns);
}

RelPtr untouched_rows(const Write& write, const Names& columns) {
  return by_partition(write, columns, Fn::is_null);
}

RelPtr select_columns(const RelPtr& rows, const Names& columns) {
  return ir::project(rows, map_to_vector(columns, [&](const auto& name) {
                       return ir::NamedExpr{name, ir::column_named(rows, name)};
                     }));
}

RelPtr with_partner(const RelPtr& rows, const RelPtr& other, const Names& key) {
  return by_partner(rows, other, key, Fn::is_not_null);
}

RelPtr without_partner(const RelPtr& rows, const RelPtr& other, const Names& key) {
  return by_partner(rows, other, key, Fn::is_null);
}

}  // namespace pactline::core
