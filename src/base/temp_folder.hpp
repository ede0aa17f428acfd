#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "base/descriptor.hpp"

namespace pactline::core {

/// Removes what killed runs left in a folder: the entries that start with `prefix`, and that nobody
/// has locked with `flock`.
void remove_abandoned(const std::filesystem::path& folder, std::string_view prefix);

/// A folder that only this user can read. It is removed with all that it holds, by the next process
/// that makes one if this process is killed.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::optional<Descriptor> lock_;
};

}  // namespace pactline::core
