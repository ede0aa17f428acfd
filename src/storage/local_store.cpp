#include "storage/local_store.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>

#include "base/descriptor.hpp"
#include "base/files.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view aside_prefix = ".pactline-aside-";

Version version_of(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "";
  return fmt("{} {} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
             status.st_mtim.tv_nsec);
}

/// A hidden file in the target's folder, so that a rename publishes it.
class Aside final : public StagedFile {
 public:
  Aside(const std::string& name, fs::path target)
      : target_(std::move(target)), folder_(target_.parent_path()) {
    std::error_code ignored;  // Creating the file reports a failure.
    fs::create_directories(folder_, ignored);
    std::random_device chance;
    file_ = {name, folder_ / fmt("{}{:08x}{:08x}", aside_prefix, chance(), chance())};
    const Descriptor folder(folder_, O_RDONLY);
    flock(folder.get(), LOCK_EX);
    remove_abandoned(folder_, aside_prefix);
    create();
  }
  ~Aside() override { unlink(file_.path.c_str()); }

  [[nodiscard]] const LocalFile& file() const override { return file_; }

  void seal() override {
    if (fsync(held_->get()) != 0) fail_to_write(file_.name, last_error());
  }

  Result publish(const std::optional<Version>& expected) override {
    const Descriptor folder(folder_, O_RDONLY);
    flock(folder.get(), LOCK_EX);
    if (expected && *expected != version_of(target_)) return Result::overtaken;
    if (std::rename(file_.path.c_str(), target_.c_str()) != 0)
      fail_to_write(file_.name, last_error());
    fsync(folder.get());
    return Result::published;
  }

 private:
  // It has the old file's permissions before it has any rows.
  void create() {
    struct stat old{};
    const bool replaces = stat(target_.c_str(), &old) == 0;
    const int file =
        held_.emplace(file_.path, O_WRONLY | O_CREAT | O_EXCL, replaces ? 0600 : 0666).get();
    if (file < 0) fail_to_write(file_.name, last_error());
    flock(file, LOCK_EX);
    if (!replaces) return;
    const bool keeps_group =
        fchown(file, old.st_uid, old.st_gid) == 0 || fchown(file, geteuid(), old.st_gid) == 0;
    fchmod(file, (old.st_mode & (keeps_group ? 0777 : 0707)) | 0600);
  }

  fs::path target_;
  fs::path folder_;
  LocalFile file_;
  std::optional<Descriptor> held_;
};

class LocalStore final : public Store {
 public:
  explicit LocalStore(fs::path folder) : folder_(std::move(folder)) {}

  LocalFile fetch(const std::string& name) override {
    std::error_code error;
    std::ignore = fs::file_size(folder_ / name, error);  // This also refuses a folder or a pipe.
    if (!error && access((folder_ / name).c_str(), R_OK) != 0) fail_to_read(name, last_error());
    if (error) fail_to_read(name, error.message());
    return {name, folder_ / name};
  }

  Version version(const std::string& name) override { return version_of(folder_ / name); }

  void require_writable(const std::string& name) override {
    const auto refuse = [&](const std::string& reason) {
      fail(code::missing_file, {}, fmt("cannot write {}: {}", name, reason),
           "check the path and its permissions");
    };
    // A link stays a link, and the file that it points at is replaced.
    const auto target = behind_links(folder_ / name);
    std::error_code ignored;
    if (fs::is_symlink(target, ignored)) refuse("its links form a loop");
    if (fs::exists(target, ignored)) {
      if (!fs::is_regular_file(target, ignored)) refuse("it is not a regular file");
      if (access(target.c_str(), W_OK) != 0) refuse(last_error());
    }
    auto folder = target.parent_path();
    while (!fs::exists(folder, ignored) && folder.has_relative_path())
      folder = folder.parent_path();
    if (access((folder / "").c_str(), W_OK | X_OK) != 0) refuse(last_error());
  }

  std::unique_ptr<StagedFile> stage(const std::string& name) override {
    return std::make_unique<Aside>(name, behind_links(folder_ / name));
  }

 private:
  Names candidates(const std::string& pattern) override {
    if (!version(pattern).empty()) return {pattern};
    const std::string start(fixed_folder(pattern));
    Names found;
    walk(start, split(std::string_view(pattern).substr(start.size()), "/"), found);
    return found;
  }

  /// Goes only into folders that can hold a match, and fails at one that it cannot list.
  void walk(const std::string& folder, std::span<const std::string_view> parts,
            Names& found) const {
    std::error_code error;
    const fs::directory_iterator entries(folder_ / folder, error);
    if (error && error != std::errc::no_such_file_or_directory)
      fail_to_read(folder, error.message());
    const bool is_deep = parts.front() == "**";
    for (const auto& entry : entries) {
      const auto name = entry.path().filename().string();
      if (!entry.is_directory(error)) {
        found.push_back(folder + name);
      } else if (matches_glob(parts.front(), name) &&
                 (is_deep ? !entry.is_symlink(error) : parts.size() > 1)) {
        walk(folder + name + "/", parts.subspan(is_deep ? 0 : 1), found);
      }
    }
  }

  fs::path folder_;
};

}  // namespace

std::unique_ptr<Store> local_store(fs::path folder) {
  return std::make_unique<LocalStore>(std::move(folder));
}

}  // namespace pactline::core
