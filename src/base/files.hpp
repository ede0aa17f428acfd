#pragma once

#include <filesystem>
#include <string_view>

namespace pactline::core {

/// Creates or replaces a file, and any folder above it that is missing. Throws if it cannot.
void write_file(const std::filesystem::path& path, std::string_view content);

/// Where a chain of symbolic links ends, even if nothing is there. In a loop, it is still a link.
std::filesystem::path behind_links(std::filesystem::path path);

}  // namespace pactline::core
