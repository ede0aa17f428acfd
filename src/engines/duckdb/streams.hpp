#pragma once

#include "engines/duckdb/session.hpp"

namespace pactline::core::duckdb {

/// Fills a chunk with a batch, whose bytes must outlive the chunk's use.
void lend_rows(const Batch& batch, duckdb_data_chunk chunk);

/// Defines a table function, with no arguments, that gives `rows` to its first scan.
void register_stream(Session& session, const std::string& name, const Fields& fields,
                     BatchReader& rows);

}  // namespace pactline::core::duckdb
