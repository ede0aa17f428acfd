#pragma once

#include <optional>
#include <string>
#include <vector>

#include "types/value.hpp"

namespace pactline::sql {

struct BoundParameter {
  std::string name;
  Type type;
  std::optional<Value> value;
};

struct Statement {
  std::string text;
  std::vector<BoundParameter> parameters;  // In the order of their placeholders.
  Fields result;                           // Empty unless it is a query.
  bool has_plan = false;                   // It computes rows, so the engine can explain it.

  Names parts;         // The names of its CTEs, among which are the steps that are fused in it.
  bool sorts = false;  // It groups or orders rows.
};

}  // namespace pactline::sql
