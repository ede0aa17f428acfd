#pragma once

#include "pactline/core/engine.hpp"

namespace pactline::core::sqlite {

const Engine& engine();

}  // namespace pactline::core::sqlite
