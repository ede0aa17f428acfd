#pragma once

#include "bind/pipeline.hpp"
#include "cli/arguments.hpp"
#include "plan/plan.hpp"

namespace pactline::cli {

/// Each returns the files that it wrote. Paths start at `folder`.
Names generate_schema(const Generation& wanted, const std::filesystem::path& folder);
/// `plan` is for the docs, and may be null.
Names generate(const Generation& wanted, const std::filesystem::path& folder,
               const Project& project, const Pipeline& pipeline, const Plan* plan);

}  // namespace pactline::cli
