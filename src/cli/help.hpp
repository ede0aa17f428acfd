#pragma once

#include <string>
#include <vector>

#include "pactline/core/text.hpp"

namespace pactline::core::cli {

class Output;

/// What `pactline help` prints, unless it is asked about a diagnostic's code.
struct Help {
  struct Topic {
    std::string name;
    std::string title;
  };

  std::string text;
  std::vector<Topic> topics;  // Only in the overview.
};

/// The commands, and then the manual's topics: all that can follow `pactline help`, except codes.
Names help_subjects();

/// `subject` is a command, a topic of the manual or a diagnostic's code, or empty for the overview.
/// Throws if it is none of them.
void print_help(const std::string& subject, Output& output);
/// Throws if there is no such code.
void print_code_entry(const std::string& id, Output& output);

}  // namespace pactline::core::cli
