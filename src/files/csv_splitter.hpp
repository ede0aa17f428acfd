#pragma once

#include "files/text_buffer.hpp"

namespace pactline::core {

struct CsvRow {
  std::vector<RawCell> cells;
  std::int64_t line = 0;          // The physical line on which it starts.
  const char* problem = nullptr;  // What is wrong with its quotes or its size, if anything.
  bool is_past_limit = false;     // Then it has no cells, and no row follows.
  bool is_spaced = true;          // Where spaces are skipped: each of its delimiters had one.

  [[nodiscard]] bool is_blank() const;
};

struct CsvDialect {
  char delimiter = ',';
  bool skips_spaces = false;  // One after each delimiter.
};

/// Splits a file into rows, as RFC 4180 does, with any line end.
class CsvSplitter {
 public:
  CsvSplitter(const FileInput& input, CsvDialect dialect) : text_(input), dialect_(dialect) {}

  /// False at the end. The cells last until the next call.
  bool next(CsvRow& row);
  [[nodiscard]] double progress() const { return text_.progress(); }

 private:
  /// False if the buffer ends before the row does.
  bool split(CsvRow& row);
  const char* split_quoted(const char* at, const char* end, CsvRow& row,
                           std::int64_t& breaks) const;
  [[nodiscard]] const char* cell_end(const char* at, const char* end) const;
  bool give_up(CsvRow& row, const char* problem);

  TextBuffer text_;
  CsvDialect dialect_;
  bool has_given_up_ = false;
};

/// Throws if the row is past a limit.
void require_within_limits(const CsvRow& row, const std::string& file);

}  // namespace pactline::core
