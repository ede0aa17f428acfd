#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "model/profile.hpp"
#include "model/project.hpp"

namespace pactline {

constexpr std::string_view project_file_name = "pactline.yaml";

struct LoadedProject {
  Project project;
  std::optional<Profile> profile;
};

/// Reads `folder`/pactline.yaml and the files that it includes. `profile` may be empty.
/// Throws if a file cannot be read or parsed; other mistakes go to `diagnostics`.
LoadedProject load_project(const std::filesystem::path& folder, const std::string& profile,
                           Diagnostics& diagnostics);

}  // namespace pactline
