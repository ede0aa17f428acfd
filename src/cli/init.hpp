#pragma once

#include <filesystem>

#include "base/text.hpp"

namespace pactline::cli {

/// Writes a starter project and returns its files. It overwrites nothing.
Names write_starter_project(const std::filesystem::path& folder);

}  // namespace pactline::cli
