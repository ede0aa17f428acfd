#pragma once

#include <filesystem>

#include "cli/arguments.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core::cli {

/// Writes a starter project and returns its files. It overwrites nothing.
Names write_starter_project(const std::filesystem::path& folder);

/// The same around a user's file, which stays where it is.
Names write_project_for(const Specimen& specimen, const std::filesystem::path& folder,
                        Diagnostics& notes);

}  // namespace pactline::core::cli
