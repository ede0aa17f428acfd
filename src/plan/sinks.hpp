#pragma once

#include "plan/plan.hpp"

namespace pactline {

/// The dataset with the sink's `key` as its key. Appends one if it needs rules of its own.
std::size_t apply_sink_key(Datasets& datasets, const Load& load, const TableAsset& table);

/// The table that a load creates if there is none. `upstream` is the contract before the sink's
/// key.
sql::TableDefinition define_target(const Contract& contract, const Contract& upstream,
                                   const TableAsset& table);

/// Refuses a table whose names or types the engine cannot hold.
void check_storable(const sql::TableDefinition& table, const sql::Dialect& dialect,
                    const Span& span);

}  // namespace pactline
