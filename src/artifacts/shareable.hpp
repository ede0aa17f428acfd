#pragma once

#include <string>
#include <string_view>

namespace pactline {

/// A diagnostic's message for people who may not see the data. One that could quote a value, as an
/// engine's or a file reader's can, gives way to the title of its code.
std::string shareable_message(std::string_view id, const std::string& message,
                              const std::string& node);

}  // namespace pactline
