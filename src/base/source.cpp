#include "pactline/core/source.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "pactline/core/diagnostic.hpp"
#include "pactline/core/format.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core {

Position position_of(const Span& span) {
  const std::string_view text = span.file->text;
  const auto before = text.substr(0, span.begin);
  const auto line_begin = before.rfind('\n') + 1;  // npos + 1 is 0.
  auto line_text = text.substr(line_begin);
  line_text = line_text.substr(0, line_text.find_first_of("\r\n"));
  return {.line = static_cast<std::size_t>(std::ranges::count(before, '\n')) + 1,
          .column = count_code_points(before.substr(line_begin)) + 1,
          .line_begin = line_begin,
          .line_text = line_text};
}

Span SourceText::span(std::size_t begin, std::size_t end) const {
  if (offsets.empty()) return {file, begin, end};
  const auto at = [&](std::size_t index) { return offsets[std::min(index, offsets.size() - 1)]; };
  return {file, at(begin), at(std::max(end, begin + 1) - 1) + 1};
}

SourceFilePtr read_source(const std::filesystem::path& path, std::string name,
                          const Span& wanted_at) {
  constexpr std::uintmax_t largest = 16 << 20;
  std::error_code error;
  const auto size = std::filesystem::file_size(path, error);
  std::ifstream stream(path, std::ios::binary);
  if (error || !stream) {
    if (!error) error.assign(errno, std::generic_category());
    fail(code::missing_file, wanted_at, fmt("cannot read {}: {}", name, error.message()),
         "paths are relative to the file that names them");
  }
  if (size > largest) {
    fail(code::over_limit, wanted_at, fmt("{} is larger than 16 MB", name),
         "split it, and list the parts under `include`");
  }
  std::string text(size, '\0');
  stream.read(text.data(), static_cast<std::streamsize>(size));
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (!text.contains('\n')) std::ranges::replace(text, '\r', '\n');  // As old Macs end a line.
  if (!is_text(text)) {
    fail(code::bad_syntax, wanted_at, fmt("{} is not UTF-8 text", name),
         "save it with the encoding UTF-8");
  }
  return std::make_shared<const SourceFile>(std::move(name), std::move(text));
}

}  // namespace pactline::core
