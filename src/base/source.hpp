#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace pactline {

/// A text file that the user wrote.
struct SourceFile {
  std::string name;  // As messages show it.
  std::string text;
};
using SourceFilePtr = std::shared_ptr<const SourceFile>;

/// A byte range of a source file. It has no file when the thing it marks was not written in one.
struct Span {
  SourceFilePtr file;
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct Position {
  std::size_t line;    // From 1.
  std::size_t column;  // From 1, in code points.
  std::size_t line_begin;
  std::string_view line_text;
};
Position position_of(const Span& span);

/// Text that came out of a file, perhaps with its quotes, escapes and indentation removed.
struct SourceText {
  std::string text;
  SourceFilePtr file;
  std::vector<std::size_t> offsets;  // Where each byte stood. Empty when `text` is the whole file.

  [[nodiscard]] Span span(std::size_t begin, std::size_t end) const;
  [[nodiscard]] Span whole() const { return span(0, text.size()); }
};

/// Reads a UTF-8 file, without its byte-order mark. `wanted_at` is blamed if that fails.
SourceFilePtr read_source(const std::filesystem::path& path, std::string name,
                          const Span& wanted_at = {});

}  // namespace pactline
