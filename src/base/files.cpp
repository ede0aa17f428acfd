#include "base/files.hpp"

#include <cstring>
#include <fstream>

#include "base/diagnostic.hpp"
#include "base/format.hpp"

namespace pactline {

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

}  // namespace pactline
