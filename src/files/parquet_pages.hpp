#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>

namespace pactline::core {

/// The checksums of a Parquet file's pages. Spark writes them by default, and DuckDB ignores them.
class ParquetPages {
 public:
  explicit ParquetPages(const std::filesystem::path& path) : file_(path, std::ios::binary) {}

  /// Going by the first page, since a writer gives one to every page or to none.
  [[nodiscard]] bool have_checksums();
  /// Whether the pages in a column chunk's bytes are all as they were written.
  [[nodiscard]] bool are_intact(std::int64_t start, std::int64_t size);

 private:
  struct Header {
    std::int64_t size = -1;  // Of the page that follows it.
    std::optional<std::uint32_t> checksum;
  };

  std::optional<Header> read_header();
  std::uint32_t checksum_of_next(std::int64_t size);

  std::ifstream file_;
};

}  // namespace pactline::core
