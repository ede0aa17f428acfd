#pragma once

#include <functional>
#include <string>
#include <vector>

#include "pactline/profile.hpp"

/// The suite that every engine must pass. Link Pactline::conformance, or run pactline-conformance.
namespace pactline::conformance {

/// The outcome of one check.
struct Result {
  std::string category;
  std::string name;
  std::string failure;  // Empty if it passed.
  std::string note;     // Such as how many queries the engine refused.
};

struct Options {
  /// A database that the suite may fill. It drops its tables, but leaves rows in the ledger.
  Resource database{};
  /// For an engine that is neither built in nor named by the resource's `library`.
  std::shared_ptr<const core::Engine> engine{};
  /// A column type under which `a` equals `A`, if the database has one: `TEXT COLLATE NOCASE`.
  std::string loose_text{};
  /// Empty for all.
  std::vector<std::string> categories{};
  /// Hears of each check as it ends.
  std::function<void(const Result&)> on_result{};
};

/// In the order in which they run.
std::vector<std::string> categories();

/// Tries what an engine claims, and checks that the rest is refused before a run. Throws Error if
/// the engine cannot be loaded or reached, or a category is unknown.
std::vector<Result> run(const Options& options);

}  // namespace pactline::conformance
