#pragma once

#include "artifacts/diff.hpp"
#include "cli/arguments.hpp"

namespace pactline::core::cli {

/// The changes between the two ODCS files or projects that `diff` names.
std::vector<Change> compare_paths(const Arguments& arguments);

/// The error, if a change breaks one of the parties. No parties means all.
std::optional<Diagnostic> verdict_on(const std::vector<Change>& changes, const Names& parties);

Names parties_of(const Change& change);

}  // namespace pactline::core::cli
