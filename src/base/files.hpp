#pragma once

#include <filesystem>
#include <string_view>

namespace pactline {

/// Creates or replaces a file, and any folder above it that is missing. Throws if it cannot.
void write_file(const std::filesystem::path& path, std::string_view content);

}  // namespace pactline
