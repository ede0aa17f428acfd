#pragma once

#include "display/terminal.hpp"
#include "pactline/core/diagnostic.hpp"

namespace pactline::core {

/// The source line around a span, with passwords hidden, and a line of carets under the span.
struct Excerpt {
  std::string text;
  std::string underline;
};
Excerpt excerpt_of(const Span& span);

void print_diagnostic(const Diagnostic& diagnostic, const Stream& stream);

}  // namespace pactline::core
