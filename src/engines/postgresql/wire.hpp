#pragma once

#include <string>
#include <string_view>

#include "pactline/core/batch.hpp"

/// PostgreSQL's binary format, as COPY and binary results use it.
namespace pactline::core::postgresql {

constexpr std::string_view copy_header{"PGCOPY\n\xFF\r\n\0\0\0\0\0\0\0\0\0", 19};
constexpr std::string_view copy_trailer = "\xFF\xFF";

/// Appends a batch's rows in the layout of binary COPY. Throws ValueError for an integer that does
/// not fit its column's width in bytes.
void encode_rows(const Batch& batch, std::span<const int> widths, ByteBuffer& out);

/// One field that is not null. Throws ValueError if it is not a value of the type.
Cell decode(std::string_view bytes, const Type& type, std::string& scratch);

}  // namespace pactline::core::postgresql
