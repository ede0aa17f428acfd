#include "sql/dialect.hpp"

#include "base/format.hpp"
#include "ir/catalog.hpp"

namespace pactline::sql {

std::string to_string(Fidelity fidelity) {
  switch (fidelity) {
    case Fidelity::exact: return "exact";
    case Fidelity::lossy: return "lossy";
    case Fidelity::unsupported: break;
  }
  return "unsupported";
}

std::string Dialect::quote(std::string_view identifier) const { return enclose(identifier, '"'); }

std::string Dialect::table_name(const ir::TableId& table) const {
  return (table.schema.empty() ? "" : quote(table.schema) + ".") + quote(table.name);
}

Sql Dialect::sortable(const Sql& value, const Type& /*type*/) const { return value; }
Sql Dialect::join_key(const Sql& value, const Type& /*type*/) const { return value; }

StoredTable Dialect::as_stored(const TableDefinition& table) const {
  StoredTable stored{.id = table.id, .keys = table.uniques};
  for (const auto& field : table.fields) {
    stored.columns.push_back({.name = field.name,
                              .declared = map_type(field.type, table.decimals).declared,
                              .type = field.type,
                              .not_null = !field.nullable});
  }
  if (!table.key.empty()) stored.keys.push_back(table.key);
  for (const auto& key : stored.keys) stored.unique_columns.append_range(key);
  return stored;
}

bool Dialect::can_read(const StoredColumn& stored, const Type& type) const {
  return stored.type && same_family(stored.type->kind, type.kind);
}

bool Dialect::can_write(const StoredColumn& stored, const Type& type,
                        DecimalStorage /*decimals*/) const {
  return can_read(stored, type) && !stored.alters_values;
}

Sql Dialect::read_as_text(const Sql& column) const {
  return cast(column, map_type(Kind::string, DecimalStorage::text).declared);
}

Sql Dialect::store(const Sql& value, const Type& /*type*/, DecimalStorage /*decimals*/) const {
  return value;
}
Sql Dialect::assign(const Sql& staged, const StoredColumn& /*target*/) const { return staged; }

std::optional<std::string> find_unsupported(const ir::ExprPtr& expr, const Dialect& dialect) {
  const auto* call = std::get_if<ir::Call>(&expr->node);
  if (call != nullptr && dialect.spellings().find(*call, expr->type) == nullptr) {
    const auto types =
        map_to_vector(call->args, [](const auto& arg) { return to_string(arg->type.kind); });
    return fmt("`{}` of {}", ir::catalog().at(call->function).name, join(types, ", "));
  }
  for (const auto& child : ir::children(*expr)) {
    if (auto found = find_unsupported(child, dialect)) return found;
  }
  return std::nullopt;
}

std::optional<std::string> find_unsupported(const ir::RelPtr& query, const Dialect& dialect) {
  std::optional<std::string> found;
  ir::walk(query, [&](const ir::Rel& rel) {
    for (const auto& expr : ir::exprs_of(rel)) {
      if (!found) found = find_unsupported(expr, dialect);
    }
  });
  return found;
}

}  // namespace pactline::sql
