#pragma once

#include "artifacts/lineage.hpp"

namespace pactline {

enum class Party {
  producers,  // Whoever supplies the data.
  consumers,  // Whoever reads it.
  operators,  // Whoever runs the pipeline, with its profiles and parameters.
};

/// In the order of Party.
const Names& party_names();

struct Change {
  std::string subject;  // A contract, a node or a parameter.
  std::string text;
  std::set<Party> breaks;
  std::set<std::string> touches;  // Columns downstream, as `node.column`.
};

/// A project as it was or as it is.
struct Revision {
  Revision(Project model, Pipeline bound)
      : project(std::move(model)), pipeline(std::move(bound)), lineage(pipeline) {}

  Project project;
  Pipeline pipeline;
  Lineage lineage;
};

/// For the tables of two ODCS files. `user`, if not null, is a project that may have some of them.
std::vector<Change> diff_tables(const std::vector<Contract>& before,
                                const std::vector<Contract>& after, const Revision* user);
std::vector<Change> diff_projects(const Revision& before, const Revision& after);

}  // namespace pactline
