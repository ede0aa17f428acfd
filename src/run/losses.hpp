#pragma once

#include <functional>

#include "plan/plan.hpp"
#include "run/workspace.hpp"

/// A load that replaces rows takes whatever its batch lacks for deleted. That is also how a broken
/// export, or one that a contract rejects, would wipe out good data, so such a load is looked at
/// first.
namespace pactline::core {

/// The rows of a dataset that drops its invalid ones.
struct Tally {
  std::int64_t rows = 0;
  std::int64_t invalid = 0;
  bool has_limit = false;  // `max_invalid` has already judged them.
};
using Tallies = std::map<std::string, Tally>;

/// What one load is about to do to its sink. The counts are taken only if a safeguard needs them.
struct Overwrite {
  const std::string& node;
  const Span& span;
  const Names& screens;
  const Safeguards& safeguards;
  std::string sink;
  std::int64_t new_rows;
  std::function<std::int64_t()> count_old_rows;
  /// Those of the old rows that have no successor.
  std::function<std::int64_t()> count_lost_rows;
};

/// Whether the mode takes away rows that its batch lacks.
bool overwrites(WriteMode mode);
/// For a load into a table that exists, whose staging table has `rows`.
Overwrite overwrite_of(const Write& write, std::int64_t rows, const Workspace& workspace);

/// Throws if a safeguard forbids it. `is_empty` is asked about extracts.
void check_losses(const Overwrite& overwrite, const Tallies& tallies,
                  const std::function<bool(const std::string&)>& is_empty);

/// For a load that has no rows, whatever its sink holds.
void refuse_all_invalid(const Names& screens, const Tallies& tallies, const std::string& node,
                        const std::string& sink);

}  // namespace pactline::core
