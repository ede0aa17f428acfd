#include "bind/scope.hpp"

#include <algorithm>

#include "pactline/core/diagnostic.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

bool is_visible(const Scope::Entry& entry, const std::string& table) {
  return table.empty() ? !entry.needs_table : same_name(entry.table, table);
}

}  // namespace

Scope::Scope(const std::string& table, const ir::Columns& columns, const Names& key) {
  ir::ColumnSet key_ids;
  for (const auto& name : key) key_ids.insert(find_named(columns, name)->id);
  for (const auto& column : columns)
    entries.push_back({table, column.name, column, false, key_ids, false, !column.nullable});
}

void Scope::append(const Scope& other, const Span& span) {
  const auto own = tables();
  for (const auto& table : other.tables()) {
    if (std::ranges::any_of(own, [&](const auto& name) { return same_name(name, table); })) {
      fail(code::sql_ambiguous_name, span, fmt("two tables are named `{}`", table),
           "give one of them an alias");
    }
  }
  entries.append_range(other.entries);
  has_sorted_table |= other.has_sorted_table;
}

void Scope::pad(const ir::Rel& rows) {
  const auto padded = ir::ids_of(rows.columns);
  for (auto& entry : entries) {
    if (padded.contains(entry.column.id)) entry.column.nullable = entry.is_padded = true;
  }
}

const Scope::Entry& Scope::resolve(const std::string& table, const std::string& name,
                                   const Span& span) const {
  const Entry* found = nullptr;
  for (const auto& entry : entries) {
    if (!same_name(entry.name, name) || !is_visible(entry, table)) continue;
    if (found != nullptr) {
      fail(code::sql_ambiguous_name, span, fmt("`{}` could mean two columns", name),
           found->table == entry.table || found->table.empty() || entry.table.empty()
               ? "give them different names; case does not tell names apart"
               : fmt("write `{}.{}` or `{}.{}`", found->table, name, entry.table, name));
    }
    found = &entry;
  }
  if (found != nullptr) return *found;
  fail(code::sql_unknown_name, span,
       table.empty() ? fmt("there is no column `{}`", name)
                     : fmt("`{}` has no column `{}`", table, name),
       suggest(name, names_of(expand(table, span)), "columns"));
}

bool Scope::knows(const std::string& table, const std::string& name) const {
  return std::ranges::any_of(entries, [&](const Entry& entry) {
    return is_visible(entry, table) && (!table.empty() || same_name(entry.name, name));
  });
}

std::vector<Scope::Entry> Scope::expand(const std::string& table, const Span& span) const {
  std::vector<Entry> visible;
  for (const auto& entry : entries) {
    if (is_visible(entry, table) && !entry.is_synonym) visible.push_back(entry);
  }
  if (visible.empty() && !table.empty()) {
    fail(code::sql_unknown_name, span, fmt("no table here is named `{}`", table),
         suggest(table, tables(), "tables"));
  }
  return visible;
}

const Scope::Entry* Scope::find(ir::ColumnId id) const {
  const auto found =
      std::ranges::find(entries, id, [](const Entry& entry) { return entry.column.id; });
  return found == entries.end() ? nullptr : &*found;
}

Names Scope::tables() const {
  Names names;
  for (const auto& entry : entries) {
    if (!entry.table.empty() && !std::ranges::contains(names, entry.table))
      names.push_back(entry.table);
  }
  return names;
}

}  // namespace pactline::core
