#pragma once

#include "plan/plan.hpp"
#include "run/workspace.hpp"

/// Two changes to a load's staged rows, which spare live rows from what its write mode would do.
/// Each returns the number of rows that are staged afterwards.
namespace pactline::core {

/// For `history`: stages the current version of each key that the batch lacks, as it is, so that it
/// stays open. With `keys`, which has the load's key columns in order, only of those.
std::int64_t keep_versions_open(const Write& write, const ir::RelPtr& keys, Workspace& workspace);

/// For `append`: of the rows behind the cursor, leaves only those whose key the sink lacks. The
/// others were read only because someone has updated them.
std::int64_t unstage_old_keys(const Write& write, const Value& cursor, const Type& type,
                              Workspace& workspace);

}  // namespace pactline::core
