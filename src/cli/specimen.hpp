#pragma once

#include "cli/arguments.hpp"
#include "driver/engines.hpp"
#include "infer/infer.hpp"

namespace pactline::core::cli {

/// Drafts a contract from what the command line names: a file, an asset or a table.
DraftContract draft_contract(const Specimen& specimen, const std::string& profile,
                             const Engines& engines);

/// For a specimen that is a file.
FileInput input_of(const Specimen& specimen, const Engines& engines);

}  // namespace pactline::core::cli
