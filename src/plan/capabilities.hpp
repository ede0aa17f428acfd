#pragma once

#include <set>

#include "sql/dialect.hpp"

namespace pactline {

/// Every function and operator that a query can name, in order.
Names function_names();

/// What a dialect does with sample calls of one function, by the kind of their first argument.
struct FunctionSupport {
  bool runs = false;     // Some call stays in the engine.
  std::set<Kind> never;  // Every call on these goes to the local engine.
};

FunctionSupport function_support(const std::string& name, const sql::Dialect& dialect);

/// For a name under `requires`: a feature or a function. Empty if it is neither.
std::optional<bool> has_capability(const std::string& name, const sql::Dialect& dialect);
Names capability_names(const sql::Dialect& dialect);

}  // namespace pactline
