#pragma once

#include "driver/engine.hpp"

namespace pactline::postgresql {

const Engine& engine();

}  // namespace pactline::postgresql
