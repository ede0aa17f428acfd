#pragma once

#include "api/lowering.hpp"
#include "bind/unit_test.hpp"
#include "plan/plan.hpp"

namespace pactline::core {

/// A pipeline, and perhaps a profile, in which no mistake was found.
struct Prepared {
  /// Finds every mistake that needs no plan, and throws if there is one.
  Prepared(const pactline::Pipeline::Notes& notes, const pactline::Profile* given,
           Diagnostics& diagnostics);

  /// Throws if there is none.
  [[nodiscard]] const Profile& required_profile() const;

  Project project;
  Pipeline pipeline;
  std::vector<BoundTest> tests;
  std::optional<Profile> profile;
  Engines engines;
};

PlanSummary summarize(const Plan& plan);
Place place_of(const Database& database);

}  // namespace pactline::core

struct pactline::detail::Planned {
  core::Prepared prepared;  // The plan points into its engines.
  core::Plan plan;
  PlanSummary summary;
  std::vector<Diagnostic> warnings;
};
