#include "bind/row_order.hpp"

#include <algorithm>

#include "ir/build.hpp"

namespace pactline::core {
namespace {

/// The input whose order a relation hands on, or null.
ir::RelPtr leading_input(const ir::Rel& rel) {
  const bool hands_on =
      ir::is_any_of<ir::Project, ir::Named, ir::Filter, ir::Windowed, ir::Limit, ir::Join>(rel);
  return hands_on ? inputs_of(rel).front() : nullptr;
}

bool is_function_call(const ir::Rel& rel) {
  if (ir::is_any_of<ir::Project, ir::Filter>(rel)) return is_function_call(*leading_input(rel));
  return ir::is_any_of<ir::Expand>(rel);
}

std::vector<ir::ColumnId> positions_in(const ir::Rel& rel) {
  if (ir::is_any_of<ir::Expand>(rel)) return {rel.columns.back().id};
  if (!ir::is_any_of<ir::Project, ir::Filter, ir::Windowed, ir::Join>(rel)) return {};
  std::vector<ir::ColumnId> inner;
  for (const auto& input : ir::inputs_of(rel)) inner.append_range(positions_in(*input));
  const auto* project = std::get_if<ir::Project>(&rel.node);
  if (project == nullptr) return inner;
  std::vector<ir::ColumnId> kept;
  for (std::size_t at = 0; at < rel.columns.size(); ++at) {
    const auto* id = ir::as_column(*project->exprs[at]);
    if (id != nullptr && std::ranges::contains(inner, *id)) kept.push_back(rel.columns[at].id);
  }
  return kept;
}

}  // namespace

bool is_sorted(const ir::Rel& rel) {
  const auto input = leading_input(rel);
  return input ? is_sorted(*input) : ir::is_any_of<ir::Sort>(rel);
}

bool keeps_order(const ir::Rel& rel) {
  if (ir::is_any_of<ir::Project, ir::Limit>(rel)) return keeps_order(*leading_input(rel));
  return ir::is_any_of<ir::Sort>(rel);
}

bool is_expanded(const ir::Rel& rel) {
  const auto* join = std::get_if<ir::Join>(&rel.node);
  if (join != nullptr && is_function_call(*join->right)) return true;
  const auto input = leading_input(rel);
  return input ? is_expanded(*input) : ir::is_any_of<ir::Expand>(rel);
}

std::vector<ir::SortKey> position_order(const ir::Rel& rel) {
  std::vector<ir::SortKey> order;
  for (const auto id : positions_in(rel))
    order.push_back({ir::ref(*std::ranges::find(rel.columns, id, &ir::Column::id))});
  return order;
}

}  // namespace pactline::core
