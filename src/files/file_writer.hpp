#pragma once

#include "pactline/core/engine.hpp"
#include "storage/store.hpp"

namespace pactline::core {

/// Writes the rows of a query in the asset's format. `local` is the embedded DuckDB.
void write_file(const FileAsset& asset, const LocalFile& file, Connection& local,
                const sql::Statement& query);

}  // namespace pactline::core
