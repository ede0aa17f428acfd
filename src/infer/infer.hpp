#pragma once

#include "driver/engine.hpp"
#include "files/records.hpp"
#include "infer/draft_contract.hpp"

namespace pactline {

/// Reads every row of every file. It adds to the asset any option that reading them needs.
DraftContract infer_from_files(FileInput& input);

/// Reads only the catalog.
DraftContract infer_from_table(Connection& connection, const ir::TableId& table);

}  // namespace pactline
