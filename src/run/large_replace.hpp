#pragma once

#include "plan/plan.hpp"
#include "run/workspace.hpp"

namespace pactline::core {

/// A quicker way to replace a large keyed table. Without one, the staged rows are matched with the
/// live ones three times: to delete, to update and to insert.
struct Shortcut {
  bool rewrites_all = false;  // Most rows have changed, so to match them would not pay.
  std::optional<ir::TableId> differences;  // The only staged rows that there is a need to write.
  bool has_stale_rows = true;
  bool has_new_rows = true;
};

/// `rows` are staged for the table, and `change` has a key. It changes no live row.
Shortcut find_shortcut(const sql::Publication& change, std::int64_t rows, Workspace& workspace);

/// A table that holds just the rows of a `replace`, and that writing them cannot change. It can
/// stand in for the staging table, if the run writes no other table there.
std::optional<ir::TableId> source_as_stage(const Write& write, Workspace& workspace);

}  // namespace pactline::core
