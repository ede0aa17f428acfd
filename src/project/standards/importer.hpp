#pragma once

#include <map>

#include "project/pipeline.hpp"

namespace pactline::core {

/// Reads the ODCS, DTCS and DPCS files that a project names, each once, into its model.
class Importer {
 public:
  struct Document {
    yaml::NodePtr root;
    std::string file;  // Canonical.
    Folder folder;
  };

  Importer(Project& project, Diagnostics& diagnostics)
      : project_(project), diagnostics_(diagnostics) {}

  const Document& open(const Reference& path, const Folder& folder);

  /// `path` may end in `#table`. Otherwise the file has one table, or one called `name`.
  Contract read_contract(const std::string& name, const Reference& path, const Folder& folder);
  /// Every table of the file, or the one that `path` names.
  std::vector<Contract> read_contracts(const Reference& path, const Folder& folder);

  /// The project's contract for that table, which is added if it has none.
  Reference use_contract(const Reference& path, const Folder& folder);
  /// Adds it under its name, or a like one that is free.
  Reference add_contract(Contract contract);

  [[nodiscard]] Project& project() const { return project_; }
  [[nodiscard]] Diagnostics& diagnostics() const { return diagnostics_; }

 private:
  Contract read_table(const Document& document, const yaml::Node& table);

  Project& project_;
  Diagnostics& diagnostics_;
  std::map<std::string, Document> documents_;
};

/// Bundles name their files from the folder above `pipelines` and `transformations`, and others
/// from the file that names them. This is whichever has `path`.
Folder folder_with(const std::string& path, const Folder& own);

/// The ports or the flows under a key, but for those that only stand in for no input.
std::vector<const yaml::Node*> used_items_at(const yaml::Node& map, std::string_view key);

}  // namespace pactline::core
