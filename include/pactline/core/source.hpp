#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace pactline::core {

/// A text file that the user wrote.
struct SourceFile {
  std::string name;  // As messages show it.
  std::string text;
  /// For text that a program gave: `name` is its source file, and this is the line of the call.
  std::size_t given_at = 0;
};
using SourceFilePtr = std::shared_ptr<const SourceFile>;

/// A byte range of a source file. It has no file when the thing it marks was not written in one.
struct Span {
  SourceFilePtr file;
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// A use of a name, and where it was written.
struct Reference {
  std::string name;
  Span span;
};

/// Where a span starts.
struct Position {
  std::size_t line;    // From 1.
  std::size_t column;  // From 1, in code points.
  std::size_t line_begin;
  std::string_view line_text;
};
/// The span must have a file.
Position position_of(const Span& span);

/// Text that came out of a file, perhaps with its quotes, escapes and indentation removed.
struct SourceText {
  std::string text;
  SourceFilePtr file;
  std::vector<std::size_t> offsets;  // Where each byte stood. Empty when `text` is the whole file.

  /// Where the bytes from `begin` to `end` of `text` stood.
  [[nodiscard]] Span span(std::size_t begin, std::size_t end) const;
  [[nodiscard]] Span whole() const { return span(0, text.size()); }
};

/// Reads a UTF-8 file, without its byte-order mark. `wanted_at` is blamed if that fails.
SourceFilePtr read_source(const std::filesystem::path& path, std::string name,
                          const Span& wanted_at = {});

}  // namespace pactline::core
