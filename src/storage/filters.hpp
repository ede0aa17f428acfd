#pragma once

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "model/profile.hpp"

namespace pactline::core {

/// Bytes that are not what a file's name or its `encoding` says.
struct BadBytes : std::runtime_error {
  BadBytes(const std::string& problem, std::string remedy)
      : std::runtime_error(problem), hint(std::move(remedy)) {}

  std::string hint;
};

/// Turns one stream of bytes into another, a piece at a time.
class Filter {
 public:
  Filter() = default;
  Filter(const Filter&) = delete;
  Filter& operator=(const Filter&) = delete;
  virtual ~Filter() = default;

  /// Converts what it can, and moves both past it. `is_last` if no input follows this. Returns
  /// whether the output could end here. Throws BadBytes.
  virtual bool step(std::string_view& input, std::span<char>& output, bool is_last) = 0;
};

/// Each gives null where there is nothing to do.
std::unique_ptr<Filter> decompressor(Compression compression);
std::unique_ptr<Filter> compressor(Compression compression);
/// To UTF-8, and from it.
std::unique_ptr<Filter> decoder(const std::string& encoding);
std::unique_ptr<Filter> encoder(const std::string& encoding);

}  // namespace pactline::core
