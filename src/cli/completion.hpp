#pragma once

#include <span>

#include "pactline/core/text.hpp"

namespace pactline::core::cli {

/// The script asks the program itself, through `pactline __complete WORD...`, so it never ages.
constexpr std::string_view hidden_completion_command = "__complete";

std::string completion_script(const std::string& shell);

/// What the last of the words could become. With none, the shell offers files.
Names complete(std::span<const std::string> words);

}  // namespace pactline::core::cli
