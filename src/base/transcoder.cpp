#include "base/transcoder.hpp"

#include <iconv.h>

#include <cerrno>
#include <cstdint>

#include "pactline/core/diagnostic.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core {
namespace {

/// People know encodings by Python's names too.
std::string iconv_name(const std::string& encoding) {
  auto name = replace_all(replace_all(fold(encoding), "_", "-"), "latin-", "latin");
  if (name == "utf8" || name == "utf-8-sig") return "utf-8";
  if (name == "utf-16-le" || name == "utf-16-be") name.erase(6, 1);
  return name == "mac-roman" ? "macroman" : name;
}

std::shared_ptr<void> open(const std::string& from, const std::string& to) {
  auto* const state = iconv_open(iconv_name(to).c_str(), iconv_name(from).c_str());
  if (reinterpret_cast<std::intptr_t>(state) == -1) return nullptr;
  return {state, iconv_close};
}

}  // namespace

// After a `/` come options that drop or change characters, and no name means the locale's.
bool Transcoder::knows(const std::string& encoding) {
  return !encoding.empty() && !encoding.contains('/') && open(encoding, "utf-8");
}

Transcoder::Transcoder(const std::string& from, const std::string& to) : state_(open(from, to)) {
  if (!state_) fail_internally("iconv cannot convert " + from + " to " + to);
}

bool Transcoder::convert(std::string_view& input, std::span<char>& output) {
  auto* in = const_cast<char*>(input.data());
  auto* out = output.data();
  auto in_size = input.size();
  auto out_size = output.size();
  const auto result = input.empty() ? 0 : iconv(state_.get(), &in, &in_size, &out, &out_size);
  const bool is_known = result != static_cast<std::size_t>(-1) || errno != EILSEQ;
  input = {in, in_size};
  output = {out, out_size};
  return is_known;
}

void Transcoder::flush(std::span<char>& output) {
  auto* out = output.data();
  auto out_size = output.size();
  iconv(state_.get(), nullptr, nullptr, &out, &out_size);
  output = {out, out_size};
}

}  // namespace pactline::core
