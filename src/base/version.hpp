#pragma once

#include <string_view>

namespace pactline {

/// `0.1.0`
std::string_view version();

}  // namespace pactline
