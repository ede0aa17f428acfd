#pragma once

#include "driver/engine.hpp"

namespace pactline::duckdb {

const Engine& engine();

}  // namespace pactline::duckdb
