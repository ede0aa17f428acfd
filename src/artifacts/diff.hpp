#pragma once

#include "artifacts/contract_diff.hpp"
#include "artifacts/lineage.hpp"

namespace pactline::core {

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

/// Where nothing is known of either side.
Change for_both_sides(const std::string& subject, const ContractChange& change);

/// A project as it was or as it is.
struct Revision {
  Revision(Project model, Pipeline bound)
      : project(std::move(model)), pipeline(std::move(bound)), lineage(pipeline) {}

  /// The columns that depend on these of a dataset, or on its rows if none is named.
  [[nodiscard]] std::set<std::string> downstream(std::size_t dataset, const Names& columns) const;

  Project project;
  Pipeline pipeline;
  Lineage lineage;
};

/// For the tables of two ODCS files. `user`, if not null, is a project that may have some of them.
std::vector<Change> diff_tables(const std::vector<Contract>& before,
                                const std::vector<Contract>& after, const Revision* user);
std::vector<Change> diff_projects(const Revision& before, const Revision& after);

}  // namespace pactline::core
