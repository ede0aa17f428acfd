#include "run/workspace.hpp"

#include "base/format.hpp"

namespace pactline {

const sql::StoredTable* Workspace::inspect(const ir::TableId& table) {
  if (!catalog_.contains(table)) {
    auto stored = connection_->describe(table);
    if (!stored) return nullptr;
    catalog_[table] = std::move(*stored);
  }
  return &catalog_.at(table);
}

const sql::StoredTable& Workspace::define(const ir::TableId& table, const sql::NativeQuery& query) {
  auto columns = connection_->describe(statements().select(query));
  return catalog_[table] = {
             .is_view = true, .may_vary = true, .definition = query, .columns = std::move(columns)};
}

sql::TableDefinition Workspace::create(const sql::TableDefinition& table, bool with_keys) {
  const auto& schema = table.id.schema;
  if (!schema.empty() && schemas_.insert(schema).second && !connection_->has_schema(schema)) {
    execute(statements().create_schema(schema));
  }
  auto real = table;
  if (table.id.stage != 0) {
    real.id.name = fmt("_pactline_stage_{}_{}", token_, table.id.stage);
    stages_.push_back(table.id);
  }
  catalog_[table.id] = dialect().as_stored(real);
  execute(statements().create_table(table, with_keys));
  return real;
}

void Workspace::drop_stages() {
  for (const auto& stage : stages_) execute(statements().drop_table(stage));
  stages_.clear();
}

}  // namespace pactline
