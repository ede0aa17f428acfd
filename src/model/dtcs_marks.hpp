#pragma once

#include "base/text.hpp"

namespace pactline {

/// The id of a port has no dot, but SQL may read an input as `node.output`. A written DTCS file
/// then has that name under `pactline:table`.
inline std::string port_id(std::string_view name) { return replace_all(name, ".", "__"); }

}  // namespace pactline
