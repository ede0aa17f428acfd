#pragma once

#include <string>
#include <vector>

#include "pactline/core/diagnostic.hpp"
#include "pactline/core/value.hpp"

namespace pactline {

using core::Diagnostic;
using core::Error;
using core::Failure;
using core::Severity;
using core::ValueError;

/// As the command line prints it, without colour.
std::string render(const Diagnostic& diagnostic);

/// What `validate` found.
struct Validation {
  std::string profile;                  // Empty if there was none.
  std::vector<Diagnostic> diagnostics;  // Every independent mistake, and the warnings.

  /// Whether none of them is an error.
  [[nodiscard]] bool is_valid() const;
  /// The Error's `what` has them all, rendered.
  void throw_if_invalid() const;
};

}  // namespace pactline
