#pragma once

#include "plan/plan.hpp"
#include "run/workspace.hpp"

namespace pactline::core {

/// Checks that the keys will hold over the whole table, once the staged rows are in it. They come
/// after the write's deletes. Unless `thorough`, the keys that the engine enforces are left out.
std::vector<Check> checks_over_table(const Write& write, const Workspace& workspace, bool thorough);

}  // namespace pactline::core
