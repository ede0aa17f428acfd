#pragma once

#include "cli/arguments.hpp"

/// The errors for a command line that is wrong. A `command` is a name, or empty if none was given.
namespace pactline::core::cli {

/// A word up to its `=` or `:`. What follows may be a secret, so no message repeats it.
std::string without_value(const std::string& word);

/// Fails with a hint that points to the command's help.
[[noreturn]] void refuse_usage(const std::string& command, const std::string& message);

/// Fails if one of the words that the parser left over is an option, and suggests the right one.
void refuse_unknown_options(const std::string& command, const Names& left_over);
/// Fails if there is no command, or if the parser left any word over.
void refuse_left_over_words(const std::string& command, const Names& left_over);

/// Fails if options that are each valid do not go together.
void check_option_combinations(const std::string& command, const Arguments& arguments);

}  // namespace pactline::core::cli
