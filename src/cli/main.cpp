#include "cli/commands.hpp"
#include "engines/builtin.hpp"

int main(int argc, char** argv) {
  return pactline::cli::run_command({argv, argv + argc}, pactline::builtin_engines());
}
