#include <algorithm>

#include "api/errors.hpp"
#include "conformance/scenario.hpp"
#include "pactline/core/format.hpp"

namespace pactline::conformance {
namespace {

using core::conformance::Check;

/// As "Testing" in ETLantic's page on SQL plugins lists them, with one for the rest of the
/// language.
const core::Names& all_categories() {
  static const core::Names names{
      "capabilities", "types",     "parameters",  "nulls",       "numbers", "times",
      "projection",   "filtering", "joins",       "aggregation", "windows", "language",
      "transactions", "rollback",  "writes",      "pushdown",    "fusion",  "validation",
      "diagnostics",  "retries",   "idempotency", "async",       "lineage"};
  return names;
}

std::vector<Check> all_checks() {
  using namespace core::conformance;
  Checks checks;
  for (const auto more :
       {capability_checks, value_checks, query_checks, function_checks, write_checks,
        validation_checks, failure_checks, foreign_table_checks, isolation_checks})
    checks.append_range(more());
  return checks;
}

Result run_check(const Check& check, const Options& options) {
  Result result{check.category, check.name};
  try {
    core::conformance::Scenario scenario(options);
    check.run(scenario);
    result.note = scenario.note;
  } catch (const std::exception& error) {
    result.failure = *error.what() != '\0' ? error.what() : "an exception with no text";
  }
  return result;
}

}  // namespace

std::vector<std::string> categories() { return all_categories(); }

std::vector<Result> run(const Options& options) {
  core::collect([&](core::Diagnostics& mistakes) {
    for (const auto& name : options.categories) {
      if (!std::ranges::contains(all_categories(), name))
        mistakes.error(core::code::wrong_usage, {}, core::fmt("there is no category `{}`", name),
                       core::suggest(name, all_categories(), "categories"));
    }
    mistakes.throw_if_errors();
    std::ignore = core::conformance::Scenario(options).connect();
  });
  const auto checks = all_checks();
  std::vector<Result> results;
  for (const auto& category : options.categories.empty() ? all_categories() : options.categories) {
    for (const auto& check : checks) {
      if (check.category != category) continue;
      results.push_back(run_check(check, options));
      if (options.on_result) options.on_result(results.back());
    }
  }
  return results;
}

}  // namespace pactline::conformance
