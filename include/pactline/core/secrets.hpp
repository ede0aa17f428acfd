#pragma once

#include <string>
#include <string_view>

namespace pactline::core {

/// Text that must reach no output. It has no formatter, so printing one does not compile.
class Secret {
 public:
  Secret() = default;
  explicit Secret(std::string text) : text_(std::move(text)) {}

  /// Only for the client library that needs it.
  [[nodiscard]] const std::string& reveal() const { return text_; }
  [[nodiscard]] bool empty() const { return text_.empty(); }
  /// `message` without this secret, for text that another library wrote.
  [[nodiscard]] std::string redact(std::string_view message) const;

 private:
  std::string text_;
};

/// A line of a project file with anything that looks like a password starred out, byte for byte,
/// so that an underline still fits. It works on lines that do not parse and on misspelt keys.
/// `before` is the text above it, whose last line may hold the key.
std::string mask_passwords(std::string_view line, std::string_view before = "");

}  // namespace pactline::core
