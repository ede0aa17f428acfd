#pragma once

#include "pactline/core/batch.hpp"

/// Rows as bytes, for a temporary file or a socket. Only the same build may read them.
namespace pactline::core {

void pack_column(const ColumnValues& column, ByteBuffer& out);
/// Takes it off the front of `bytes`.
ColumnValues unpack_column(std::string_view& bytes);

/// Rows that carry their columns' names.
struct NamedBatch {
  Fields fields;
  Batch batch;
};

std::string pack_rows(const Fields& fields, const Batch& batch);
NamedBatch unpack_rows(std::string_view bytes);

/// Each array's text becomes a packed column of its elements, for a reader that has no parsers.
Batch with_packed_arrays(Batch batch);

}  // namespace pactline::core
