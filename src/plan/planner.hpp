#pragma once

#include "plan/plan.hpp"

namespace pactline {

/// Each needs a pipeline and a profile in which no mistake was found, and no connection.
Plan plan_run(const Pipeline& pipeline, const Profile& profile, const Engines& engines);
/// Plans only what `node` needs, and writes nothing. A `limit` of 0 means all rows.
Plan plan_preview(const Pipeline& pipeline, const Profile& profile, const Engines& engines,
                  const std::string& node, std::int64_t limit);

}  // namespace pactline
