#pragma once

#include "files/records.hpp"
#include "infer/draft_contract.hpp"
#include "pactline/core/engine.hpp"

namespace pactline::core {

/// Reads every row of every file. It adds to the asset any option that reading them needs.
DraftContract infer_from_files(FileInput& input);

/// Reads only the catalog.
DraftContract infer_from_table(Connection& connection, const ir::TableId& table);

}  // namespace pactline::core
