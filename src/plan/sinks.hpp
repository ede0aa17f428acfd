#pragma once

#include "plan/plan.hpp"

namespace pactline::core {

/// The dataset with the sink's `key` as its key. Appends one if it needs rules of its own.
std::size_t apply_sink_key(Datasets& datasets, const Load& load, const TableAsset& table);

/// The table that a load creates if there is none. `upstream` is the contract before the sink's
/// key.
sql::TableDefinition define_target(const BoundContract& contract, const BoundContract& upstream,
                                   const TableAsset& table, const Span& span);

/// The columns that a mode adds to each row. The first tells its versions apart.
Fields version_fields(WriteMode mode);

/// The columns by which the sink's mode finds live rows. Throws if it needs a key and has none.
Names matched_columns(const Contract& contract, const TableAsset& table, const Span& span);

/// Each column as text, and then `_rule`, `_line`, under a glob `_file`, and `_run_id`.
Contract quarantine_contract(const Contract& contract, bool names_files, const Span& span);

/// Refuses a table whose names or types the engine cannot hold.
void check_storable(const sql::TableDefinition& table, const sql::Dialect& dialect,
                    const Span& span);

}  // namespace pactline::core
