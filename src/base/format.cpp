#include "pactline/core/format.hpp"

namespace pactline::core {

std::string format_erased(std::string_view pattern, std::format_args args) {
  return std::vformat(pattern, args);
}

}  // namespace pactline::core
