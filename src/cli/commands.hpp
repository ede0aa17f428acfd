#pragma once

#include <span>

#include "driver/engines.hpp"

namespace pactline::core::cli {

/// Does what the command line says, and returns the exit code. `stand_ins` win over the built-in
/// engines.
int run_command(std::span<char*> words, const Engines& stand_ins = {});

}  // namespace pactline::core::cli
