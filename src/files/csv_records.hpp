#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "model/profile.hpp"

namespace pactline {

struct CsvCell {
  std::string_view text;
  bool quoted = false;
};

struct CsvRecord {
  std::vector<CsvCell> cells;
  std::int64_t line = 0;          // The physical line on which it starts.
  const char* problem = nullptr;  // What is wrong with its quotes, if anything.
};

/// Splits a file into records, as RFC 4180 does, with any line end and an optional byte-order mark.
class CsvRecords {
 public:
  /// Throws if the file cannot be opened.
  CsvRecords(const FileAsset& file, Span blamed);

  /// Goes back to the start.
  void restart(char delimiter);
  /// False at the end. The cells last until the next call.
  bool next(CsvRecord& record);
  [[nodiscard]] char delimiter() const { return delimiter_; }
  /// From 0 to 1.
  [[nodiscard]] double progress() const;

 private:
  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  /// False if the buffer ends before the record does.
  bool split(CsvRecord& record);
  const char* split_quoted(const char* at, CsvRecord& record, std::int64_t& breaks) const;
  [[nodiscard]] const char* cell_end(const char* at) const;
  void refill();
  [[noreturn]] void fail_to_read(const std::string& reason) const;

  std::string name_;
  Span blamed_;
  std::unique_ptr<std::FILE, Closer> file_;
  std::uintmax_t size_ = 0;
  std::uintmax_t read_ = 0;
  std::string buffer_;
  std::size_t begin_ = 0;
  bool exhausted_ = false;
  char delimiter_ = ',';
  std::int64_t line_ = 1;
};

}  // namespace pactline
