#include "run/restaging.hpp"

#include "ir/build.hpp"
#include "run/sink_rows.hpp"

namespace pactline::core {

std::int64_t keep_versions_open(const Write& write, const ir::RelPtr& keys, Workspace& workspace) {
  const auto& fields = write.target.fields;
  const auto& live = workspace.table(write.target.id);
  auto present = names_of(fields);
  std::erase_if(present, [&](const auto& name) { return live.find(name) == nullptr; });
  auto kept =
      without_partner(replaced_rows(write, present), staged_rows(write, write.match), write.match);
  if (keys) {
    auto named = ir::refs(keys->columns);
    for (std::size_t at = 0; at < named.size(); ++at) named[at].name = write.match[at];
    kept = with_partner(kept, ir::distinct(ir::project(keys, named)), write.match);
  }
  const auto values = map_to_vector(fields, [&](const Field& field) {
    const bool is_new = live.find(field.name) == nullptr;
    return ir::NamedExpr{field.name,
                         is_new ? ir::null_of(field.type) : ir::column_named(kept, field.name)};
  });
  return workspace.restage(write.fill.table, ir::union_all({staged_rows(write, names_of(fields)),
                                                            ir::project(kept, values)}));
}

std::int64_t unstage_old_keys(const Write& write, const Value& cursor, const Type& type,
                              Workspace& workspace) {
  const auto& key = write.match;
  const auto staged = [&](ir::Fn comparison) {
    const auto rows = staged_rows(write, names_of(write.target.fields));
    const auto value = ir::column_named(rows, write.cursor_column);
    return ir::filter(rows, ir::call(comparison, {value, ir::literal(cursor, type)}));
  };
  const auto is_new = [&](const ir::RelPtr& rows) {
    return without_partner(rows, live_rows(write, key), key);
  };
  if (write.cursor_column.empty())
    return workspace.restage(write.fill.table,
                             is_new(staged_rows(write, names_of(write.target.fields))));
  if (workspace.count_rows(staged(ir::Fn::less)) == 0)
    return workspace.count_rows(write.fill.table.id);
  return workspace.restage(write.fill.table, ir::union_all({staged(ir::Fn::greater_or_equal),
                                                            is_new(staged(ir::Fn::less))}));
}

}  // namespace pactline::core
