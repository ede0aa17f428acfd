#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pactline/core/value.hpp"

namespace pactline::core::sql {

/// What a placeholder stands for. It lacks a value only in a statement that is not to run.
struct BoundParameter {
  std::string name;
  Type type;
  std::optional<Value> value;
};

/// One statement in an engine's SQL.
struct Statement {
  std::string text;
  std::vector<BoundParameter> parameters;  // In the order of their placeholders.
  Fields result;                           // Empty unless it is a query.
  bool has_plan = false;                   // It computes rows, so the engine can explain it.

  Names parts;         // The names of its CTEs, among which are the steps that are fused in it.
  bool sorts = false;  // It groups or orders rows.
};

}  // namespace pactline::core::sql
