#pragma once

#include <functional>

#include "plan/plan.hpp"
#include "run/observer.hpp"
#include "run/workspace.hpp"

namespace pactline::core {

/// A load whose rows wait in a staging table, for a table that exists.
struct StagedLoad {
  const Write* write;
  LoadReport* report;
};

/// What publishing needs of the run.
struct PublishingHost {
  std::function<void(const Write&, const std::function<void()>&)> on_behalf_of;
  std::function<void(const Write&)> before_writing;  // After a load's old rows are removed.
};

/// How a write's mode has staged rows meet live ones.
sql::Publication publication_of(const Write& write);
/// The staged rows of a quarantine that it lacks: from any run under a cursor, or else from this
/// one.
ir::RelPtr unseen_rejects(const Write& write);

/// Moves staged rows into their tables, all in one database, in the order of their foreign keys.
void publish(std::vector<StagedLoad> loads, Workspace& workspace, const PublishingHost& host);

}  // namespace pactline::core
