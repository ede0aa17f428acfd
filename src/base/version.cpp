#include "base/version.hpp"

namespace pactline {

std::string_view version() { return PACTLINE_VERSION; }

}  // namespace pactline
