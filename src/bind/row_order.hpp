#pragma once

#include "ir/rel.hpp"

/// PostgreSQL happens to hand rows on in the order in which they were made, and people lean on
/// that. Other engines do not. So the binder writes that order out, or refuses the query.
namespace pactline::core {

/// Whether an ORDER BY further in decides the order of these rows on PostgreSQL.
bool is_sorted(const ir::Rel& rel);
/// Whether every engine gives the rows in that order too.
bool keeps_order(const ir::Rel& rel);
/// Whether the rows come from a function such as `unnest`.
bool is_expanded(const ir::Rel& rel);
/// The order in which such functions gave the rows, as far as the columns still tell it.
std::vector<ir::SortKey> position_order(const ir::Rel& rel);

}  // namespace pactline::core
