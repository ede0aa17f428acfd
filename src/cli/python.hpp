#pragma once

#include <span>

namespace pactline::core::cli {

/// If a word is like `file.py:Class`, this process becomes `python3 -m pactline`. Throws if it
/// cannot.
void hand_over_to_python(std::span<char*> words);

}  // namespace pactline::core::cli
