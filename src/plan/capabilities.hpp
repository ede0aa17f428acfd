#pragma once

#include <set>

#include "pactline/core/dialect.hpp"

namespace pactline::core {

/// Every function and operator that a query can name, in order.
Names function_names();

/// Gives `visit` calls of a function with sample arguments, for as long as it returns true.
void each_sample_call(const std::string& name,
                      const std::function<bool(const ir::ExprPtr& call, Kind first)>& visit);

/// For a name under `requires`: a feature or a function. Empty if it is neither.
std::optional<bool> has_capability(const std::string& name, const sql::Dialect& dialect);
Names capability_names(const sql::Dialect& dialect);

}  // namespace pactline::core
