#pragma once

#include <span>

namespace pactline::cli {

/// Does what the command line says, and returns the exit code.
int run_command(std::span<char*> words);

}  // namespace pactline::cli
