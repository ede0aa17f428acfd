#pragma once

#include <filesystem>

#include "pactline/core/diagnostic.hpp"

namespace pactline::core::cli {

/// A SARIF 2.1.0 log. Its paths start where the program was called, as code scanning needs them.
std::string to_sarif(const std::vector<Diagnostic>& diagnostics,
                     const std::filesystem::path& folder);

}  // namespace pactline::core::cli
