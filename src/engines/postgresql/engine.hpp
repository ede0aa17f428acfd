#pragma once

#include "pactline/core/engine.hpp"

namespace pactline::core::postgresql {

const Engine& engine();

}  // namespace pactline::core::postgresql
