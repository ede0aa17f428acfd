#pragma once

#include <string>
#include <string_view>

#include "artifacts/embedded.hpp"

namespace pactline::core {

/// The page that `pactline help TOPIC` prints, or null. The topic's case does not matter.
const embedded::ManualPage* find_manual_page(std::string_view topic);

/// The page's first heading.
std::string title_of(const embedded::ManualPage& page);

/// Markdown from `page`, made usable in a terminal: a link to another page becomes its text and the
/// command that prints that page, and HTML comments are dropped. Code is left as it is.
std::string for_terminal(std::string_view markdown, const embedded::ManualPage& page);

}  // namespace pactline::core
