#pragma once

#include <filesystem>

#include "model/project.hpp"
#include "project/yaml.hpp"

namespace pactline::core {

/// Where the file being read lies, for the paths that it names.
struct Folder {
  std::filesystem::path root;      // The project's folder.
  std::filesystem::path relative;  // From the root to this file's folder.

  [[nodiscard]] SourceFilePtr read(const std::filesystem::path& path, const Span& wanted_at) const;
};

Transformation read_transformation(const yaml::Entry& entry, const Folder& folder);
/// The parameters and the SQL of a transformation that has its ports from a DTCS contract.
void read_implementation(const yaml::Entry& entry, const Folder& folder,
                         Transformation& transformation);
Node read_node(const yaml::Entry& entry, const Folder& folder);

}  // namespace pactline::core
