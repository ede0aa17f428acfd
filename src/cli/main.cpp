#include "cli/commands.hpp"

int main(int argc, char** argv) { return pactline::cli::run_command({argv, argv + argc}); }
