#include "sql/changes.hpp"

#include <algorithm>

#include "base/format.hpp"

namespace pactline::sql {
namespace {

constexpr std::string_view live = "live";
constexpr std::string_view same = "IS NOT DISTINCT FROM";

Statement statement(const Names& parts, Fields result = {}) {
  return {.text = finish(lines(parts)), .result = std::move(result), .has_plan = true};
}

Names operator+(Names first, const Names& more) {
  first.append_range(more);
  return first;
}

std::string where(const Names& terms) { return clause("WHERE", terms, " AND"); }

std::string exists(const std::string& table, const Names& terms) {
  return "EXISTS " + bracketed(lines(Names{"SELECT 1 FROM " + table, where(terms)}));
}

}  // namespace

Changes::Changes(const Dialect& dialect, const Catalog& catalog, Publication publication)
    : dialect_(dialect),
      live_(catalog.at(publication.target.id)),
      stage_(catalog.at(publication.stage)),
      change_(std::move(publication)) {}

std::vector<Statement> Changes::prepare() const {
  const Replacement replacement{
      stage_.id, live_.id, dialect_.quote(live_.find(change_.target.fields.front().name)->name),
      map_to_vector(change_.key, [&](const auto& name) { return dialect_.quote(name); })};
  return map_to_vector(dialect_.before_replace(replacement),
                       [](const auto& text) { return Statement{text}; });
}

std::vector<Statement> Changes::remove(Removal removal) const {
  if (change_.key.empty()) return {statement({"DELETE FROM " + dialect_.table_name(live_.id)})};
  const auto from = "DELETE FROM " + live_table(live);
  if (removal == Removal::stale) return {statement({from, where({is_removed(removal, live)})})};

  // Only an equality joins in linear time, so rows with a null get a statement of their own.
  std::vector statements{statement({from, where({is_staged(compare(change_.key, "=", live))})})};
  Names nulls;
  for (const auto& name : change_.key) {
    if (find_named(change_.target.fields, name)->nullable)
      nulls.push_back(postfix(live_column(live, name), "IS NULL").text);
  }
  if (!nulls.empty())
    statements.push_back(
        statement({from, where({"(" + join(nulls, " OR ") + ")", is_removed(removal, live)})}));
  return statements;
}

Statement Changes::count_orphans(Removal removal, const ForeignKey& key) const {
  Names on;
  for (std::size_t at = 0; at < key.child_columns.size(); ++at) {
    on.push_back(fmt("{}.{} = child.{}", live, dialect_.quote(key.parent_columns[at]),
                     dialect_.quote(key.child_columns[at])));
  }
  Names parts{"SELECT count(*)", fmt("FROM {} AS child", dialect_.table_name(key.child)),
              fmt("JOIN {} {}", live_table(live), clause("ON", on, " AND"))};
  if (!change_.key.empty()) {
    Names terms{is_removed(removal, live)};
    if (key.child == live_.id) terms.push_back(fmt("NOT ({})", is_removed(removal, "child")));
    parts.push_back(where(terms));
  }
  return statement(parts, {{"count", Kind::integer, false}});
}

Statement Changes::close_stale(const BoundParameter& time) const {
  auto update =
      statement({fmt("{} {}", dialect_.phrases().update, live_table(live)),
                 fmt("SET {} = {}", dialect_.quote(live_.find(change_.closing_column)->name),
                     dialect_.placeholder(1, time.type).text),
                 where(is_open() + Names{is_removed(Removal::stale, live)})});
  update.parameters = {time};
  return update;
}

Statement Changes::remove_displaced(const Names& unique) const {
  const auto is_other = "(" + join(compare(change_.key, "<>", live), " OR ") + ")";
  return statement({"DELETE FROM " + live_table(live),
                    where({is_staged(compare(change_.key, "=", live)),
                           is_staged(compare(unique, "=", live) + Names{is_other})})});
}

Statement Changes::unstage_unchanged() const {
  return statement({"DELETE FROM " + staged_table(),
                    where({is_among_matches(compare(change_.fixed, same, live))})});
}

std::optional<Statement> Changes::update_changed() const {
  Names assignments;
  Names differences;
  for (const auto& name : names_of(change_.target.fields)) {
    if (std::ranges::contains(change_.key, name) || std::ranges::contains(change_.fixed, name))
      continue;
    assignments.push_back(
        fmt("{} = {}", dialect_.quote(live_.find(name)->name), staged_value(name).text));
    differences.push_back(fmt("WHEN {} THEN 1", compare({name}, "IS DISTINCT FROM", live).front()));
  }
  if (change_.key.empty() || assignments.empty()) return std::nullopt;
  const auto differs = fmt("CASE{}{}END = 1", indented(lines(differences)), line_break);
  return statement({fmt("{} {}", dialect_.phrases().update, live_table(live)),
                    clause("SET", assignments), "FROM " + staged_table(),
                    where(compare(change_.key, "=", live) + Names{differs})});
}

Statement Changes::insert_all(const ir::TableId& into) const {
  const auto& fields = change_.target.fields;
  const auto names = map_to_vector(
      fields, [&](const Field& field) { return dialect_.quote(live_.find(field.name)->name); });
  const auto values =
      map_to_vector(fields, [&](const Field& field) { return staged_value(field.name).text; });
  return statement({fmt("{} {} ({})", dialect_.phrases().insert_into, dialect_.table_name(into),
                        join(names, ", ")),
                    clause("SELECT", values), "FROM " + staged_table()});
}

Statement Changes::insert_missing() const {
  return statement({insert_all(live_.id).text, where({is_missing()})});
}

Statement Changes::count_missing() const {
  return statement({"SELECT count(*)", "FROM " + staged_table(), where({is_missing()})},
                   {{"count", Kind::integer, false}});
}

std::string Changes::live_table(std::string_view alias) const {
  return fmt("{} AS {}", dialect_.table_name(live_.id), alias);
}

std::string Changes::staged_table() const { return dialect_.table_name(stage_.id) + " AS staged"; }

Sql Changes::staged_value(const std::string& name) const {
  return dialect_.assign({"staged." + dialect_.quote(name)}, *live_.find(name));
}

Sql Changes::live_column(std::string_view alias, const std::string& name) const {
  return {fmt("{}.{}", alias, dialect_.quote(live_.find(name)->name))};
}

Names Changes::compare(const Names& names, std::string_view op, std::string_view alias) const {
  return map_to_vector(names, [&](const std::string& name) {
    const auto& stored = *live_.find(name);
    const auto& type = find_named(change_.target.fields, name)->type;
    auto value = live_column(alias, name);
    if (change_.by_value && !dialect_.has_one_spelling(type)) {
      value =
          dialect_.store(dialect_.read(value, stored, type).value, type, change_.target.decimals);
    }
    return compared(dialect_.exactly(value, stored), op,
                    dialect_.exactly(staged_value(name), stored))
        .text;
  });
}

Names Changes::is_open() const {
  if (change_.closing_column.empty()) return {};
  return {postfix(live_column(live, change_.closing_column), "IS NULL").text};
}

std::string Changes::is_staged(const Names& terms) const { return exists(staged_table(), terms); }

std::string Changes::is_removed(Removal removal, std::string_view alias) const {
  if (removal == Removal::matching) return is_staged(compare(change_.key, same, alias));
  return "NOT " + is_staged(compare(change_.key, "=", alias) + compare(change_.fixed, same, alias));
}

// As a join, this lets the engine start from either table. Only the staged one is sure to have an
// index.
std::string Changes::is_among_matches(const Names& more) const {
  const auto key =
      join(map_to_vector(change_.key,
                         [&](const auto& name) { return "staged." + dialect_.quote(name); }),
           ", ");
  const auto on = clause("ON", compare(change_.key, "=", live) + is_open() + more, " AND");
  return fmt("({}) IN {}", key,
             bracketed(lines(Names{"SELECT " + key, "FROM " + live_table(live),
                                   fmt("JOIN {} {}", staged_table(), on)})));
}

std::string Changes::is_missing() const {
  if (!dialect_.capabilities().hash_joins && change_.by_value)
    return fmt("NOT ({})", is_among_matches({}));
  return "NOT " + exists(live_table(live), compare(change_.key, "=", live) + is_open());
}

}  // namespace pactline::sql
