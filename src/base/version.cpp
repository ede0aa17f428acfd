#include "pactline/core/version.hpp"

namespace pactline::core {

std::string_view version() { return header_version; }

}  // namespace pactline::core
