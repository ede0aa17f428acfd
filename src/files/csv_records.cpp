#include "files/csv_records.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/format.hpp"

namespace pactline {
namespace {

constexpr std::size_t block_size = 256 << 10;
constexpr std::size_t longest_record = 32 << 20;

/// Turns each `""` into `"`, in place.
std::string_view unescape(std::string_view text) {
  char* const begin = const_cast<char*>(text.data());
  char* out = begin;
  for (std::size_t at = 0; at < text.size(); ++at) {
    *out++ = text[at];
    if (text[at] == '"') ++at;
  }
  return {begin, out};
}

}  // namespace

CsvRecords::CsvRecords(const FileAsset& file, Span blamed)
    : name_(file.shown_path), blamed_(std::move(blamed)) {
  std::error_code error;
  size_ = std::filesystem::file_size(file.path, error);  // This also refuses a folder or a pipe.
  if (error) fail_to_read(error.message());
  file_.reset(std::fopen(file.path.c_str(), "rb"));
  if (!file_) fail_to_read(std::generic_category().message(errno));
}

void CsvRecords::restart(char delimiter) {
  if (std::fseek(file_.get(), 0, SEEK_SET) != 0)
    fail_to_read(std::generic_category().message(errno));
  delimiter_ = delimiter;
  buffer_.clear();
  begin_ = read_ = 0;
  line_ = 1;
  refill();
  if (buffer_.starts_with("\xEF\xBB\xBF")) begin_ = 3;
}

bool CsvRecords::next(CsvRecord& record) {
  while (true) {
    if (begin_ == buffer_.size() && exhausted_) return false;
    if (split(record)) break;
    if (buffer_.size() - begin_ > longest_record) {
      record = {.line = line_, .problem = "is longer than 32 MB; a quote may be left open"};
      begin_ = buffer_.size();
      return exhausted_ = true;
    }
    refill();
  }
  for (auto& cell : record.cells) {
    if (cell.quoted && cell.text.contains('"')) cell.text = unescape(cell.text);
  }
  return true;
}

double CsvRecords::progress() const {
  return size_ == 0 ? 1 : static_cast<double>(read_) / static_cast<double>(size_);
}

bool CsvRecords::split(CsvRecord& record) {
  const char* const end = buffer_.data() + buffer_.size();
  const char* at = buffer_.data() + begin_;
  std::int64_t breaks = 0;
  record.cells.clear();
  record.problem = nullptr;
  for (;; ++at) {
    if (*at == '"') {
      at = split_quoted(at, record, breaks);
    } else {
      const char* const start = std::exchange(at, cell_end(at));
      record.cells.push_back({{start, at}});
    }
    if (at == end || *at != delimiter_) break;
  }
  if (end - at < 2 && !exhausted_) return false;  // A line feed may follow a carriage return.
  if (at != end) at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
  begin_ = at - buffer_.data();
  record.line = std::exchange(line_, line_ + breaks + 1);
  return true;
}

const char* CsvRecords::split_quoted(const char* at, CsvRecord& record,
                                     std::int64_t& breaks) const {
  const char* const end = buffer_.data() + buffer_.size();
  const char* const start = ++at;
  for (; at != end && (at[0] != '"' || at[1] == '"'); at += *at == '"' ? 2 : 1) {
    if (at[0] == '\n' || (at[0] == '\r' && at[1] != '\n')) ++breaks;
  }
  record.cells.push_back({{start, at}, true});
  if (at == end) {
    record.problem = "opens a quote that is never closed";
    return at;
  }
  const char* const after = cell_end(at + 1);
  if (!strip({at + 1, after}).empty()) {
    record.problem = "has text after a closing quote; double a quote that is part of the text";
    record.cells.back() = {{start - 1, after}};
  }
  return after;
}

const char* CsvRecords::cell_end(const char* at) const {
  const char* const end = buffer_.data() + buffer_.size();
  while (at != end && *at != delimiter_ && *at != '\n' && *at != '\r') ++at;
  return at;
}

void CsvRecords::refill() {
  buffer_.erase(0, std::exchange(begin_, 0));
  const auto kept = buffer_.size();
  const auto wanted = std::max(block_size, kept);  // Doubling keeps a long record linear.
  buffer_.resize(kept + wanted);
  const auto got = std::fread(buffer_.data() + kept, 1, wanted, file_.get());
  if (std::ferror(file_.get()) != 0) fail_to_read(std::generic_category().message(errno));
  buffer_.resize(kept + got);
  read_ += got;
  exhausted_ = got < wanted;
}

void CsvRecords::fail_to_read(const std::string& reason) const {
  fail(code::missing_file, blamed_, fmt("cannot read {}: {}", name_, reason),
       "the path must name a regular file, and is relative to pactline.yaml");
}

}  // namespace pactline
