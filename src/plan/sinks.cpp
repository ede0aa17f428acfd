#include "plan/sinks.hpp"

#include <algorithm>

#include "base/format.hpp"

namespace pactline {

std::size_t apply_sink_key(Datasets& datasets, const Load& load, const TableAsset& table) {
  if (!table.key) return load.dataset;
  auto contract = datasets[load.dataset].contract.spec;
  Names key;
  for (const auto& [name, span] : *table.key) {
    auto* column = find_named(contract.columns, name);
    if (column == nullptr) {
      fail(code::unknown_name, span, fmt("`{}` has no column `{}`", load.name, name),
           suggest(name, names_of(contract.columns), "columns"));
    }
    if (!can_be_key(column->domain.type.kind) || std::ranges::contains(key, column->name)) {
      fail(code::bad_rule, span, fmt("`{}` cannot be in this key", name),
           "a key has no json, array or interval, and no column twice");
    }
    column->domain.nullable = false;
    key.push_back(column->name);
  }
  if (key == contract.key) return load.dataset;
  contract.key = key;
  contract.checks.clear();
  return add_recheck(datasets, load.dataset,
                     {load.name, load.name, load.span, bind_contract(contract)});
}

sql::TableDefinition define_target(const Contract& contract, const Contract& upstream,
                                   const TableAsset& table) {
  sql::TableDefinition target{
      {table.schema, table.table}, contract.fields(), table.decimals, contract.key};
  for (const auto& column : contract.columns) {
    if (column.unique && contract.key != Names{column.name})
      target.uniques.push_back({column.name});
  }
  // Beside the sink's key, one that was declared still holds. One that was only inferred gives way.
  if (!upstream.name.empty() && !upstream.key.empty() && upstream.key != contract.key)
    target.uniques.push_back(upstream.key);
  return target;
}

void check_storable(const sql::TableDefinition& table, const sql::Dialect& dialect,
                    const Span& span) {
  const auto refuse = [&](const std::string& what, std::string hint) {
    throw Error(Diagnostic{.code = code::missing_capability,
                           .message = fmt("{} has no {}", dialect.name(), what),
                           .hint = std::move(hint),
                           .span = span,
                           .dialect = dialect.name()});
  };
  const auto& capabilities = dialect.capabilities();
  if (!table.id.schema.empty() && !capabilities.schemas)
    refuse("schemas", "remove `schema`, or clear an inherited one with `schema: null`");
  auto names = names_of(table.fields);
  names.insert(names.end(), {table.id.schema, table.id.name});
  for (const auto& name : names) {
    if (name.size() > capabilities.longest_name) {
      refuse(fmt("names as long as `{}`", name),
             fmt("keep it to {} bytes", capabilities.longest_name));
    }
  }
  for (const auto& field : table.fields) {
    if (dialect.map_type(field.type, table.decimals).fidelity == sql::Fidelity::unsupported) {
      refuse(fmt("type for `{}`, which is {}", field.name, describe(field.type)),
             "cast the column in a step");
    }
  }
}

}  // namespace pactline
