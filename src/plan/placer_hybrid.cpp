#include <algorithm>

#include "ir/build.hpp"
#include "plan/placer.hpp"
#include "plan/pushdown.hpp"
#include "sql/support.hpp"

/// The part of Placer that splits a local step among its sources.
namespace pactline::core {
namespace {

using ir::RelPtr;

/// The Sort that gives a relation its order, or null.
const ir::Sort* order_of(const ir::Rel& rel) {
  if (ir::is_any_of<ir::Project, ir::Filter, ir::Limit>(rel))
    return order_of(*ir::inputs_of(rel).front());
  return std::get_if<ir::Sort>(&rel.node);
}

/// Such a part would send more rows than its inputs have.
bool multiplies_rows(const ir::Rel& rel) {
  if (ir::is_any_of<ir::Project>(rel)) return multiplies_rows(*ir::inputs_of(rel).front());
  const auto* join = std::get_if<ir::Join>(&rel.node);
  return join != nullptr && ir::as_literal(*join->condition) != nullptr && !ir::is_lateral(*join);
}

}  // namespace

std::optional<DatabaseId> Placer::home_of(const RelPtr& rel) const {
  std::set<DatabaseId> homes;
  for (const auto input : inputs_in(rel)) homes.insert(placed_[input].database);
  if (homes.size() != 1 || !rel->free.empty() || draft_.database(*homes.begin()).is_local)
    return std::nullopt;
  return sql::find_unsupported(rel, draft_.dialect(*homes.begin())) ? std::nullopt
                                                                    : std::optional(*homes.begin());
}

RelPtr Placer::push_to_sources(const Dataset& dataset) {
  std::set<DatabaseId> databases;
  for (const auto input : inputs_in(dataset.query)) {
    if (!draft_.database(placed_[input].database).is_local)
      databases.insert(placed_[input].database);
  }
  if (databases.empty() || draft_.profile.pushdown == Pushdown::disabled) return dataset.query;
  const Sources sources{.home_of = [&](const RelPtr& rel) { return home_of(rel); },
                        .all_support =
                            [&](const ir::ExprPtr& expr) {
                              return std::ranges::none_of(databases, [&](DatabaseId id) {
                                return sql::find_unsupported(expr, draft_.dialect(id)).has_value();
                              });
                            }};

  std::map<RelPtr, RelPtr> done;
  const auto split = [&](this const auto& self, const RelPtr& rel) -> RelPtr {
    if (done.contains(rel)) return done.at(rel);
    // A table keeps no order, so a sorted part is sent only if a limit cuts it, and is sorted
    // again.
    const auto* order = order_of(*rel);
    const bool can_be_sent = (order == nullptr || ir::is_any_of<ir::Limit>(*rel)) &&
                             !multiplies_rows(*rel) &&
                             !ir::is_any_of<ir::Recursive, ir::Input, ir::Named>(*rel);
    const auto home = can_be_sent ? sources.home_of(rel) : std::nullopt;
    if (!home) return done[rel] = ir::map_subqueries(ir::map_inputs(rel, self), self);
    Placed part{*home};
    const auto copy = draft_.fill(dataset, *home, draft_.local(), link(rel, part));
    return done[rel] = order != nullptr ? ir::sort(copy, order->keys) : copy;
  };
  return split(gather_by_source(dataset.query, sources));
}

}  // namespace pactline::core
