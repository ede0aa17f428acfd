#include "artifacts/openlineage.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "pactline/core/format.hpp"
#include "storage/http.hpp"
#include "storage/store.hpp"

namespace pactline::core {
namespace {

/// In one write, so that the lines of two runs do not mix.
std::expected<void, std::string> append_line(const std::filesystem::path& path,
                                             const std::string& text) {
  std::error_code ignored;  // Opening the file reports a failure.
  std::filesystem::create_directories(path.parent_path(), ignored);
  const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
  if (file < 0) return std::unexpected(last_error());
  const auto line = text + "\n";
  const bool is_whole = write(file, line.data(), line.size()) == std::ssize(line);
  const auto reason = last_error();
  close(file);
  return is_whole ? std::expected<void, std::string>() : std::unexpected(reason);
}

}  // namespace

void send_lineage_event(const std::string& event, const Profile& profile,
                        const std::stop_token& stop, Diagnostics& warnings) {
  const auto& target = *profile.openlineage;
  const auto warn = [&](const std::string& what, const std::string& reason) {
    warnings.warn(code::lineage_not_sent, target.span,
                  fmt("an OpenLineage event was not {}: {}", what, reason),
                  "check `openlineage` in the profile; the run does not depend on it");
  };
  if (!target.unset.empty()) return warn("sent", target.unset.front().message);
  if (!target.file.empty()) {
    if (const auto written = append_line(profile.folder / target.file, event); !written)
      warn("written to " + target.file.string(), written.error());
  }
  if (target.url.empty()) return;
  if (const auto sent =
          post_json(target.url, "/api/v1/lineage", target.api_key, event, target.timeout, stop);
      !sent)
    warn("sent", sent.error());
}

}  // namespace pactline::core
