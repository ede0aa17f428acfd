#include "sql/tables.hpp"

#include <algorithm>

namespace pactline::sql {

const StoredColumn* StoredTable::find(const std::string& name) const {
  const auto exact = std::ranges::find(columns, name, &StoredColumn::name);
  return exact != columns.end() ? &*exact : find_named(columns, name);
}

bool StoredTable::has_index(const Index& wanted) const {
  return std::ranges::any_of(indexes, [&](const Index& index) {
    return index.name.starts_with(wanted.name) ||
           std::ranges::equal(index.columns, wanted.columns, same_name);
  });
}

bool StoredTable::enforces_unique(const Names& names) const {
  const auto wanted = map_to_vector(names, [&](const auto& name) { return find(name); });
  const auto is_wanted = [&](const auto& name) {
    return std::ranges::contains(wanted, find(name));
  };
  return std::ranges::any_of(keys,
                             [&](const Names& key) { return std::ranges::all_of(key, is_wanted); });
}

}  // namespace pactline::sql
