#pragma once

#include <functional>

#include "plan/plan.hpp"
#include "run/workspace.hpp"

namespace pactline {

/// For an append: a check that the keys hold over the table's rows and the staged ones together.
/// Unless `thorough`, it leaves out the keys that the engine enforces.
std::vector<Check> checks_over_table(const Write& write, const Workspace& workspace, bool thorough);

/// Runs one piece of work on behalf of a load.
using OnBehalfOf = std::function<void(const Write&, const std::function<void()>&)>;

/// Moves staged rows into tables that exist, all in one database, in the order of their foreign
/// keys.
/// `writes` has the number of rows that each has staged.
void publish(const std::map<const Write*, std::int64_t>& writes, Workspace& workspace,
             const OnBehalfOf& on_behalf_of);

}  // namespace pactline
