#include "files/text_buffer.hpp"

#include <algorithm>

#include "base/waiting.hpp"

namespace pactline::core {
namespace {

constexpr std::size_t block_size = 256 << 10;

std::int64_t count_lines(std::string_view text) {
  return std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
}

}  // namespace

TextBuffer::TextBuffer(const FileInput& input)
    : name_(input.file.name), stop_(input.stop), source_(input.file, input.asset.encoding) {
  read_more();
  if (text_.starts_with("\uFEFF")) begin_ = 3;
}

void TextBuffer::read_more() {
  throw_if_stopped(stop_);
  text_.erase(0, std::exchange(begin_, 0));
  auto filled = text_.size();
  const auto wanted = filled + std::max(block_size, filled);  // Doubling keeps a long row linear.
  text_.resize(wanted + 64);  // A decoder needs room for a whole character.
  try {
    while (filled < wanted && !has_all_) {
      const auto got = source_.read(std::span(text_).subspan(filled));
      has_all_ = got == 0;
      filled += got;
    }
  } catch (const BadBytes& bad) {
    refuse_file(name_, line_ + count_lines({text_.data(), filled}), bad.what(), bad.hint);
  }
  text_.resize(filled);
}

}  // namespace pactline::core
