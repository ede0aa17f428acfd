#pragma once

#include "files/records.hpp"
#include "storage/streams.hpp"

namespace pactline::core {

/// A window on a file's text, for a reader that takes whole rows from its front. It leaves out a
/// byte-order mark.
class TextBuffer {
 public:
  explicit TextBuffer(const FileInput& input);

  /// What has not been taken. A NUL follows it.
  [[nodiscard]] std::string_view rest() const { return std::string_view(text_).substr(begin_); }
  [[nodiscard]] bool has_all() const { return has_all_; }
  /// On which `rest` starts.
  [[nodiscard]] std::int64_t line() const { return line_; }
  [[nodiscard]] double progress() const { return source_.progress(); }

  void take(std::size_t bytes, std::int64_t lines) {
    begin_ += bytes;
    line_ += lines;
  }
  /// Makes `rest` longer. Views of the text end here.
  void read_more();

 private:
  std::string name_;
  std::stop_token stop_;
  TextSource source_;
  std::string text_;
  std::size_t begin_ = 0;
  std::int64_t line_ = 1;
  bool has_all_ = false;
};

/// The length of the line end at the start of a text: LF, CR LF or CR.
constexpr std::size_t line_end_size(std::string_view text) {
  return text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1);
}

}  // namespace pactline::core
