#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

namespace pactline::core {

/// Most cells are short, and a call to `memcpy` costs more than they do. Two moves that overlap
/// cover each size between two powers of two.
inline void copy_bytes(std::string_view from, char* to) {
  const auto size = from.size();
  const auto copy_ends = [&]<std::size_t Width>() {
    std::memcpy(to, from.data(), Width);
    std::memcpy(to + size - Width, from.data() + size - Width, Width);
  };
  if (size > 32) {
    std::memcpy(to, from.data(), size);
  } else if (size >= 16) {
    copy_ends.operator()<16>();
  } else if (size >= 8) {
    copy_ends.operator()<8>();
  } else if (size >= 4) {
    copy_ends.operator()<4>();
  } else {
    for (std::size_t at = 0; at < size; ++at) to[at] = from[at];
  }
}

/// Bytes that are only appended, without a string's cost for each append.
class ByteBuffer {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const char* data() const { return storage_.data(); }
  [[nodiscard]] std::string_view view() const { return {data(), size_}; }
  void clear() { size_ = 0; }

  /// Adds `count` bytes, for the caller to fill.
  char* extend(std::size_t count) {
    if (size_ + count > storage_.size()) grow(size_ + count);
    return storage_.data() + std::exchange(size_, size_ + count);
  }
  void append(std::string_view bytes) { copy_bytes(bytes, extend(bytes.size())); }

 private:
  void grow(std::size_t size) {
    storage_.resize_and_overwrite(std::max<std::size_t>(2 * size, 1024),
                                  [](char*, std::size_t room) { return room; });
  }

  std::string storage_;
  std::size_t size_ = 0;
};

}  // namespace pactline::core
