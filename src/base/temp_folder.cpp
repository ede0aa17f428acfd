#include "base/temp_folder.hpp"

#include <cstdlib>

#include "pactline/core/diagnostic.hpp"

namespace pactline::core {

TempFolder::TempFolder() {
  std::error_code error;
  std::string pattern = std::filesystem::temp_directory_path(error) / "pactline-XXXXXX";
  if (error || mkdtemp(pattern.data()) == nullptr) {
    fail(code::missing_file, {}, "cannot create a temporary folder",
         "set TMPDIR to a folder that you can write to");
  }
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace pactline::core
