#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/source.hpp"
#include "base/text.hpp"
#include "types/value.hpp"

namespace pactline {

enum class Comparison { gt, ge, lt, le };

struct Bound {
  Comparison comparison;
  Value limit;
};

/// The values that a column or a parameter may take. Null passes every rule but `nullable`.
struct Domain {
  Type type;
  bool nullable = false;
  std::vector<Bound> bounds;
  std::optional<std::vector<Value>> values;
  std::optional<std::string> pattern;
  std::optional<std::int64_t> min_length;
  std::optional<std::int64_t> max_length;
};

struct ColumnSpec {
  std::string name;
  Span span;
  Domain domain;
  bool unique = false;
  std::string description;
};

/// A named condition on one row. Only false fails it.
struct RowCheck {
  std::string name;
  SourceText condition;
};

struct Contract {
  std::string name;  // Empty for one that was inferred from a query.
  Span span;
  std::vector<ColumnSpec> columns;
  Names key;
  std::vector<RowCheck> checks;
  std::int64_t min_rows = 0;
  std::string description;
  std::string version;

  [[nodiscard]] Fields fields() const;
};

std::string to_string(Comparison comparison);

/// Each rule in the words that a failure uses: `must be greater than 0`.
std::string bound_requirement(const Bound& bound, Kind kind);
std::string values_requirement(const std::vector<Value>& values, Kind kind);
std::string pattern_requirement(const std::string& pattern);
std::string length_requirement(Comparison comparison, std::int64_t length, Kind kind);

/// The requirement that one value fails, if any. It must agree with the rules in SQL.
std::optional<std::string> broken_requirement(const Domain& domain, const Cell& value);

/// A value as messages show it: text in quotes, and cut short if it is long.
std::string quote_value(const Cell& value, Kind kind);

}  // namespace pactline
