#pragma once

#include "driver/engine.hpp"

namespace pactline::sqlite {

const Engine& engine();

}  // namespace pactline::sqlite
