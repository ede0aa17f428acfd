#include "engines/builtin.hpp"

#include "engines/duckdb/engine.hpp"
#include "engines/postgresql/engine.hpp"
#include "engines/sqlite/engine.hpp"

namespace pactline::core {

Engines builtin_engines() {
  const auto lasting = [](const Engine& engine) { return EnginePtr(EnginePtr(), &engine); };
  return {.named = {lasting(duckdb::engine()), lasting(postgresql::engine()),
                    lasting(sqlite::engine())},
          .local = lasting(duckdb::engine())};
}

}  // namespace pactline::core
