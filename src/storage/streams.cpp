#include "storage/streams.hpp"

#include <cerrno>

namespace pactline::core {
namespace {

constexpr std::size_t block_size = 256 << 10;

}  // namespace

TextSource::TextSource(const LocalFile& file, const std::string& encoding)
    : name_(file.name), file_(std::fopen(file.path.c_str(), "rbe")) {
  if (!file_) fail_to_read(name_, last_error());
  std::error_code ignored;  // It serves only the progress bar.
  size_ = std::filesystem::file_size(file.path, ignored);
  stages_.emplace_back(decompressor(compression_of(name_)));
  stages_.emplace_back(decoder(encoding));
  std::erase_if(stages_, [](const Stage& stage) { return !stage.filter; });
}

double TextSource::progress() const {
  return read_ >= size_ ? 1 : static_cast<double>(read_) / static_cast<double>(size_);
}

std::size_t TextSource::read_from(std::size_t stages, std::span<char> into) {
  if (stages == 0) {
    const auto got = std::fread(into.data(), 1, into.size(), file_.get());
    if (std::ferror(file_.get()) != 0) fail_to_read(name_, last_error());
    read_ += got;
    return got;
  }
  for (auto& stage = stages_[stages - 1];;) {
    auto input = std::string_view(stage.input).substr(stage.used);
    auto output = into;
    const bool could_end = stage.filter->step(input, output, stage.has_all);
    const auto used_before = std::exchange(stage.used, stage.input.size() - input.size());
    if (output.size() < into.size()) return into.size() - output.size();
    if (stage.used > used_before) continue;
    if (stage.has_all && could_end) return 0;
    if (stage.has_all) throw BadBytes("is cut short", "get the whole file again");
    refill(stages - 1);
  }
}

void TextSource::refill(std::size_t stage) {
  auto& [filter, input, used, has_all] = stages_[stage];
  input.erase(0, std::exchange(used, 0));
  const auto kept = input.size();
  input.resize(kept + block_size);
  input.resize(kept + read_from(stage, std::span(input).subspan(kept)));
  has_all = input.size() == kept;
}

TextSink::TextSink(const LocalFile& file, const std::string& encoding)
    : name_(file.name), file_(std::fopen(file.path.c_str(), "wbe")) {
  if (!file_) fail_to_write(name_, last_error());
  filters_.push_back(encoder(encoding));
  filters_.push_back(compressor(compression_of(name_)));
  std::erase(filters_, nullptr);
}

void TextSink::close() {
  write_to(0, "", true);
  if (std::fclose(file_.release()) != 0) fail_to_write(name_, last_error());
}

void TextSink::write_to(std::size_t stage, std::string_view bytes, bool is_last) {
  if (stage == filters_.size()) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) < bytes.size())
      fail_to_write(name_, last_error());
    return;
  }
  std::string block(block_size, '\0');
  for (bool has_ended = false; !bytes.empty() || (is_last && !has_ended);) {
    std::span room(block);
    has_ended = filters_[stage]->step(bytes, room, is_last);
    write_to(stage + 1, {block.data(), room.data()}, false);
  }
  if (is_last) write_to(stage + 1, "", true);
}

}  // namespace pactline::core
