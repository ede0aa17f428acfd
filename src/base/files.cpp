#include "base/files.hpp"

#include <cstring>
#include <fstream>

#include "pactline/core/diagnostic.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {

void write_file(const std::filesystem::path& path, std::string_view content) {
  std::error_code ignored;  // Opening the file reports a failure.
  std::filesystem::create_directories(path.parent_path(), ignored);
  std::ofstream file(path, std::ios::binary);
  file << content;
  file.close();
  if (file) return;
  fail(code::missing_file, {}, fmt("cannot write {}: {}", path.string(), std::strerror(errno)),
       "check the path and its permissions");
}

std::filesystem::path behind_links(std::filesystem::path path) {
  constexpr int most_links = 40;
  std::error_code ignored;
  for (int i = 0; i < most_links && std::filesystem::is_symlink(path, ignored); ++i)
    path = path.parent_path() / std::filesystem::read_symlink(path, ignored);
  return path;
}

}  // namespace pactline::core
