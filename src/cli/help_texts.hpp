#pragma once

#include <string>

/// The parts of `--help` that are too long to stand beside an option's definition.
namespace pactline::core::cli {

/// Ends `pactline --help`.
std::string program_footer();
/// For the commands that take `file.py:Class`. The parser cannot list that as an argument, because
/// it never sees it: `hand_over_to_python` comes first.
std::string python_note();
/// For the option of `infer` and `init` that stands for this key of a file asset.
std::string describe_file_key(const std::string& key);

}  // namespace pactline::core::cli
