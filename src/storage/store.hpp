#pragma once

#include <memory>
#include <stop_token>

#include "base/temp_folder.hpp"
#include "model/profile.hpp"

namespace pactline::core {

/// A file as it can be opened on this machine.
struct LocalFile {
  std::string name;  // As messages show it.
  std::filesystem::path path;
  std::shared_ptr<TempFolder> owner;  // Of a copy.
};

/// Changes whenever a file does. Empty if there is no such file.
using Version = std::string;

/// A file's next content, which no reader sees until it is published. Destroying it before that
/// leaves nothing behind.
class StagedFile {
 public:
  enum class Result { published, overtaken, unknown };

  StagedFile() = default;
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  virtual ~StagedFile() = default;

  /// Where to write it.
  [[nodiscard]] virtual const LocalFile& file() const = 0;
  /// Once it is written, does all that can be done without publishing it.
  virtual void seal() = 0;
  /// In one step, and only over the `expected` version, if one is given. If this throws, the file
  /// is as it was.
  virtual Result publish(const std::optional<Version>& expected) = 0;
};

/// Where an asset's files are. Names are as the profile would write them.
class Store {
 public:
  Store() = default;
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  virtual ~Store() = default;

  /// The files that a name or a glob stands for, in order. Throws if a glob matches none.
  Names find(const std::string& pattern);
  virtual LocalFile fetch(const std::string& name) = 0;
  virtual Version version(const std::string& name) = 0;
  /// Throws if the file could not be written. It changes nothing.
  virtual void require_writable(const std::string& name) = 0;
  virtual std::unique_ptr<StagedFile> stage(const std::string& name) = 0;

 private:
  /// At least those that match.
  virtual Names candidates(const std::string& pattern) = 0;
};

std::unique_ptr<Store> open_store(const FileAsset& asset, const Limits& limits,
                                  const std::stop_token& stop);

/// `errno`, in words.
std::string last_error();
[[noreturn]] void fail_to_read(const std::string& name, const std::string& reason);
[[noreturn]] void fail_to_write(const std::string& name, const std::string& reason);

}  // namespace pactline::core
