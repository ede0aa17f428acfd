#include "files/parquet_pages.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>

namespace pactline::core {
namespace {

/// The types in Thrift's compact encoding that a page header uses. 1 and 2 are true and false.
enum ThriftType {
  thrift_false = 2,
  thrift_i32 = 5,
  thrift_i64 = 6,
  thrift_binary = 8,
  thrift_struct = 12
};

std::uint64_t read_varint(std::istream& in) {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 64 && in; shift += 7) {
    const auto byte = static_cast<std::uint64_t>(in.get());
    value |= (byte & 0x7F) << shift;
    if ((byte & 0x80) == 0) break;
  }
  return value;
}

std::int64_t read_zigzag(std::istream& in) {
  const auto value = read_varint(in);
  return static_cast<std::int64_t>(value >> 1) ^ -static_cast<std::int64_t>(value & 1);
}

}  // namespace

bool ParquetPages::have_checksums() {
  file_.seekg(4);  // Past `PAR1`.
  const auto header = read_header();
  return header && header->checksum;
}

bool ParquetPages::are_intact(std::int64_t start, std::int64_t size) {
  file_.seekg(start);
  while (file_ && file_.tellg() < start + size) {
    const auto header = read_header();
    if (!header) return false;
    const auto found = checksum_of_next(header->size);
    if (header->checksum.value_or(found) != found) return false;
  }
  return file_.good();
}

// A field starts with a byte of its type and the step from the last field's number. 0 ends a
// struct.
std::optional<ParquetPages::Header> ParquetPages::read_header() {
  constexpr int size_field = 3;
  constexpr int checksum_field = 4;
  Header header;
  for (int depth = 1, field = 0; depth > 0;) {
    const int start = file_.get();
    const int type = start & 0x0F;
    const bool is_outermost = depth == 1;
    if (is_outermost) field += start >> 4;
    if (start == 0 || type == thrift_struct) {
      depth += start == 0 ? -1 : 1;
    } else if (type == thrift_i32 || type == thrift_i64) {
      const auto value = read_zigzag(file_);
      if (is_outermost && field == size_field) header.size = value;
      if (is_outermost && field == checksum_field)
        header.checksum = static_cast<std::uint32_t>(value);
    } else if (type == thrift_binary) {
      file_.seekg(static_cast<std::uint32_t>(read_varint(file_)), std::ios::cur);
    } else if (type > thrift_false) {
      return std::nullopt;  // The end of the file, too, which reads as -1.
    }
  }
  return header.size < 0 ? std::nullopt : std::optional(header);
}

std::uint32_t ParquetPages::checksum_of_next(std::int64_t size) {
  std::array<char, 1 << 16> block;
  uLong checksum = 0;
  for (; size > 0 && file_; size -= file_.gcount()) {
    file_.read(block.data(), std::min<std::int64_t>(size, block.size()));
    checksum = crc32(checksum, reinterpret_cast<const Bytef*>(block.data()),
                     static_cast<uInt>(file_.gcount()));
  }
  return static_cast<std::uint32_t>(checksum);
}

}  // namespace pactline::core
