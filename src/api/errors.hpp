#pragma once

#include <functional>

#include "pactline/core/diagnostic.hpp"

namespace pactline::core {

/// Throws an Error whose `what` has every diagnostic, since that is all that some callers will see.
[[noreturn]] void throw_rendered(std::vector<Diagnostic> diagnostics);

/// Runs `work`, which adds to the diagnostics or throws. Throws them all if there is an error among
/// them, and otherwise gives them.
std::vector<Diagnostic> collect(const std::function<void(Diagnostics&)>& work);

}  // namespace pactline::core
