#include "cli/commands.hpp"

int main(int argc, char** argv) { return pactline::core::cli::run_command({argv, argv + argc}); }
