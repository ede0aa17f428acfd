#include "cli/python.hpp"

#include <re2/re2.h>
#include <unistd.h>

#include "pactline/core/diagnostic.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core::cli {
namespace {

// python/pactline/_command.py must agree, or the two would hand it back and forth.
bool names_a_class(std::span<char*> words) {
  static const RE2 target(R"((?s)[^-].*\.py:[^\s/:]+)");
  static const Names take_any_text{"--param", "--profile", "--run-id"};
  for (std::size_t at = 1; at < words.size(); ++at) {
    if (RE2::FullMatch(words[at], target) && !has_name(take_any_text, words[at - 1])) return true;
  }
  return false;
}

}  // namespace

void hand_over_to_python(std::span<char*> words) {
  if (!names_a_class(words)) return;
  std::vector<const char*> command{"python3", "-P", "-m", "pactline"};
  command.append_range(words.subspan(1));
  command.push_back(nullptr);
  execvp(command.front(), const_cast<char* const*>(command.data()));
  fail(code::missing_file, {}, "a pipeline in Python needs `python3` on PATH",
       "install Pactline's wheel, and use its `pactline`");
}

}  // namespace pactline::core::cli
