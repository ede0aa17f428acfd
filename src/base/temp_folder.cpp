#include "base/temp_folder.hpp"

#include <sys/file.h>

#include <cstdlib>
#include <mutex>

#include "pactline/core/diagnostic.hpp"

namespace pactline::core {

namespace fs = std::filesystem;

void remove_abandoned(const fs::path& folder, std::string_view prefix) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (!entry.path().filename().string().starts_with(prefix)) continue;
    const Descriptor left(entry.path(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
    if (flock(left.get(), LOCK_EX | LOCK_NB) == 0) fs::remove_all(entry.path(), ignored);
  }
}

TempFolder::TempFolder() {
  constexpr std::string_view prefix = "pactline-scratch-";
  static std::once_flag swept;
  std::error_code error;
  const auto parent = fs::temp_directory_path(error);
  std::call_once(swept, [&] { remove_abandoned(parent, prefix); });
  // Another process may take the folder for abandoned, until it is locked.
  while (!lock_ || !fs::exists(path_, error)) {
    std::string pattern = (parent / prefix).string() + "XXXXXX";
    if (error || mkdtemp(pattern.data()) == nullptr) {
      fail(code::missing_file, {}, "cannot create a temporary folder",
           "set TMPDIR to a folder that you can write to");
    }
    path_ = pattern;
    flock(lock_.emplace(path_, O_RDONLY).get(), LOCK_EX);
  }
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace pactline::core
