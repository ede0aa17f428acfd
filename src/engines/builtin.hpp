#pragma once

#include "driver/engine.hpp"

namespace pactline {

Engines builtin_engines();

}  // namespace pactline
