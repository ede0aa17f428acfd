#pragma once

#include "pactline/core/engine.hpp"

namespace pactline::core::duckdb {

const Engine& engine();

}  // namespace pactline::core::duckdb
