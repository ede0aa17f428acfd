#include "sql/statements.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "sql/query_printer.hpp"

namespace pactline::sql {
namespace {

constexpr std::string_view live = "live";
constexpr std::string_view staged = "staged";

Statement statement(const Names& parts) { return {finish(lines(parts))}; }

std::string exists(const std::string& table, std::string_view alias, const Names& terms) {
  return "EXISTS " + bracketed(lines(Names{fmt("SELECT 1 FROM {} AS {}", table, alias),
                                           clause("WHERE", terms, " AND")}));
}

}  // namespace

Statement Statements::select(const ir::RelPtr& query) const {
  auto printed = QueryPrinter(dialect_, catalog_).print(query);
  printed.text = finish(printed.text);
  return printed;
}

Statement Statements::select(const NativeQuery& query) const {
  auto printed = QueryPrinter(dialect_, catalog_).print(query);
  printed.text = finish(printed.text);
  return printed;
}

Statement Statements::insert(const TableDefinition& table, const ir::RelPtr& query) const {
  const auto printed =
      QueryPrinter(dialect_, catalog_).print(query, [&](const Sql& value, const Type& type) {
        return dialect_.store(value, type, table.decimals);
      });
  auto result = statement({insert_into(table.id, names_of(table.fields)), printed.text});
  result.parameters = printed.parameters;
  result.has_plan = true;
  return result;
}

Statement Statements::create_schema(const std::string& schema) const {
  return {"CREATE SCHEMA " + dialect_.quote(schema)};
}

Statement Statements::create_table(const TableDefinition& table, bool with_keys) const {
  auto parts = map_to_vector(table.fields, [&](const Field& field) {
    return fmt("{} {}{}", dialect_.quote(field.name),
               dialect_.map_type(field.type, table.decimals).declared,
               field.nullable ? "" : " NOT NULL");
  });
  if (with_keys) parts.append_range(key_clauses(table));
  const auto create = table.id.stage != 0 ? dialect_.phrases().create_stage : "CREATE TABLE";
  return statement({fmt("{} {} {}", create, name_of(table.id), bracketed(lines(parts, ",")))});
}

std::vector<Statement> Statements::add_keys(const TableDefinition& table) const {
  return map_to_vector(key_clauses(table), [&](const auto& key) {
    return Statement{fmt("ALTER TABLE {} ADD {}", name_of(table.id), key)};
  });
}

Statement Statements::drop_table(const ir::TableId& table) const {
  return {"DROP TABLE " + name_of(table)};
}

std::vector<Statement> Statements::before_replace(const Publication& publication) const {
  const auto& target = catalog_.at(publication.target);
  const Replacement replacement{catalog_.at(publication.stage).id, target.id,
                                dialect_.quote(target.find(publication.columns.front())->name),
                                quoted(publication.key)};
  return map_to_vector(dialect_.before_replace(replacement),
                       [](const auto& text) { return Statement{text}; });
}

Statement Statements::count_orphans(const Publication& publication, const ForeignKey& key) const {
  Names on;
  for (std::size_t at = 0; at < key.child_columns.size(); ++at) {
    on.push_back(fmt("{}.{} = child.{}", live, dialect_.quote(key.parent_columns[at]),
                     dialect_.quote(key.child_columns[at])));
  }
  Names parts{"SELECT count(*)", fmt("FROM {} AS child", dialect_.table_name(key.child)),
              fmt("JOIN {} AS {} {}", name_of(publication.target), live, clause("ON", on, " AND"))};
  if (!publication.key.empty()) {
    Names terms{"NOT " + is_kept(publication, live)};
    if (key.child == catalog_.at(publication.target).id)
      terms.push_back(is_kept(publication, "child"));
    parts.push_back(clause("WHERE", terms, " AND"));
  }
  auto result = statement(parts);
  result.result = {{"count", Kind::integer}};
  return result;
}

Statement Statements::delete_stale(const Publication& publication) const {
  const auto from = "DELETE FROM " + name_of(publication.target);
  if (publication.key.empty()) return {from};
  return statement({fmt("{} AS {}", from, live), "WHERE NOT " + is_kept(publication, live)});
}

std::optional<Statement> Statements::update_changed(const Publication& publication) const {
  Names assignments;
  Names differences;
  for (const auto& name : publication.columns) {
    if (std::ranges::contains(publication.key, name) ||
        std::ranges::contains(publication.fixed, name))
      continue;
    const auto& stored = *catalog_.at(publication.target).find(name);
    assignments.push_back(
        fmt("{} = {}", dialect_.quote(stored.name), staged_value(publication, name).text));
    differences.push_back(
        fmt("WHEN {} THEN 1", compare(publication, live, name, "IS DISTINCT FROM")));
  }
  if (publication.key.empty() || assignments.empty()) return std::nullopt;
  auto terms = same_key(publication, live);
  terms.push_back(fmt("CASE{}{}END = 1", indented(lines(differences)), line_break));
  return statement(
      {fmt("{} {} AS {}", dialect_.phrases().update, name_of(publication.target), live),
       clause("SET", assignments), fmt("FROM {} AS {}", name_of(publication.stage), staged),
       clause("WHERE", terms, " AND")});
}

Statement Statements::insert_missing(const Publication& publication) const {
  const auto values = map_to_vector(
      publication.columns, [&](const auto& name) { return staged_value(publication, name).text; });
  Names parts{insert_into(publication.target, publication.columns), clause("SELECT", values),
              fmt("FROM {} AS {}", name_of(publication.stage), staged)};
  if (!publication.key.empty()) {
    parts.push_back("WHERE NOT " +
                    exists(name_of(publication.target), live, same_key(publication, live)));
  }
  return statement(parts);
}

std::string Statements::name_of(const ir::TableId& table) const {
  return dialect_.table_name(catalog_.at(table).id);
}

Names Statements::quoted(const Names& names) const {
  return map_to_vector(names, [&](const auto& name) { return dialect_.quote(name); });
}

Names Statements::key_clauses(const TableDefinition& table) const {
  Names clauses;
  if (!table.key.empty()) clauses.push_back(fmt("PRIMARY KEY ({})", join(quoted(table.key), ", ")));
  for (const auto& columns : table.uniques)
    clauses.push_back(fmt("UNIQUE ({})", join(quoted(columns), ", ")));
  return clauses;
}

std::string Statements::insert_into(const ir::TableId& table, const Names& columns) const {
  const auto names =
      map_to_vector(columns, [&](const auto& name) { return catalog_.at(table).find(name)->name; });
  return fmt("{} {} ({})", dialect_.phrases().insert_into, name_of(table),
             join(quoted(names), ", "));
}

Sql Statements::column(std::string_view alias, const ir::TableId& table,
                       const std::string& name) const {
  return {fmt("{}.{}", alias, dialect_.quote(catalog_.at(table).find(name)->name))};
}

Sql Statements::staged_value(const Publication& publication, const std::string& name) const {
  return dialect_.assign(column(staged, publication.stage, name),
                         *catalog_.at(publication.target).find(name));
}

Names Statements::same_key(const Publication& publication, std::string_view alias) const {
  return map_to_vector(publication.key,
                       [&](const auto& name) { return compare(publication, alias, name, "="); });
}

std::string Statements::compare(const Publication& publication, std::string_view alias,
                                const std::string& name, std::string_view op) const {
  const auto& stored = *catalog_.at(publication.target).find(name);
  return compared(dialect_.exactly(column(alias, publication.target, name), stored), op,
                  dialect_.exactly(staged_value(publication, name), stored))
      .text;
}

std::string Statements::is_kept(const Publication& publication, std::string_view alias) const {
  auto terms = same_key(publication, alias);
  for (const auto& name : publication.fixed)
    terms.push_back(compare(publication, alias, name, "IS NOT DISTINCT FROM"));
  return exists(name_of(publication.stage), staged, terms);
}

}  // namespace pactline::sql
