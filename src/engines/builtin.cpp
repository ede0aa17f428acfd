#include "engines/builtin.hpp"

#include "engines/duckdb/engine.hpp"
#include "engines/postgresql/engine.hpp"
#include "engines/sqlite/engine.hpp"

namespace pactline {

Engines builtin_engines() {
  return {.named = {&duckdb::engine(), &postgresql::engine(), &sqlite::engine()},
          .local = &duckdb::engine()};
}

}  // namespace pactline
