#pragma once

#include <span>

#include "driver/engine.hpp"

namespace pactline::cli {

/// Does what the command line says, and returns the exit code.
int run_command(std::span<char*> words, const Engines& engines);

}  // namespace pactline::cli
