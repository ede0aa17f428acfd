#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace pactline::core {

/// Turns text in one encoding into another, with iconv.
class Transcoder {
 public:
  /// Whether iconv knows the name.
  static bool knows(const std::string& encoding);

  Transcoder(const std::string& from, const std::string& to);

  /// Converts what fits, and moves both past it. False if it stopped at a character that one of the
  /// encodings does not have.
  bool convert(std::string_view& input, std::span<char>& output);
  /// Writes whatever the encoding still owes at the end of a text.
  void flush(std::span<char>& output);

 private:
  std::shared_ptr<void> state_;
};

}  // namespace pactline::core
