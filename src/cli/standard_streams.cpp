#include "cli/standard_streams.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "display/diagnostic_text.hpp"

namespace pactline::core::cli {

// `open` gives the lowest free number. Since it is only for reading, a write still fails.
void occupy_closed_streams() {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(number, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

bool finish_standard_output() {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return true;
  print_diagnostic({code::output_failed, "the results could not be written to standard output",
                    "see whether it is closed, or its disk is full; the command itself has run, so "
                    "whatever it published stays published"},
                   Stream(stderr));
  return false;
}

}  // namespace pactline::core::cli
