#pragma once

#include "driver/engines.hpp"

namespace pactline::core {

Engines builtin_engines();

}  // namespace pactline::core
