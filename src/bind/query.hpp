#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ir/rel.hpp"
#include "pactline/core/diagnostic.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core {

/// Something that FROM can name.
struct NamedTable {
  ir::RelPtr rows;
  Names key;  // Grouping by it lets a query use the table's other columns too.
};

/// What the names in a query can mean. Each function throws if a name means nothing.
struct Environment {
  /// `name` may be `node.output`. `others` are the CTEs in reach, for a hint.
  std::function<NamedTable(const std::string& name, const std::string& alias, const Span& span,
                           const Names& others)>
      table;
  std::function<ir::ExprPtr(const std::string& name, const Span& span)> parameter;
  ir::ExprPtr now;  // One instant for the whole run.
};

struct BoundQuery {
  ir::RelPtr rows;
  std::vector<Span> spans;  // Where each column was written.
};

/// Each throws an Error with all the independent mistakes that it found.
BoundQuery bind_query(const SourceText& sql, const Environment& environment);
/// The environment's tables are not used.
ir::ExprPtr bind_condition(const SourceText& sql, const ir::Columns& row, Environment environment);

}  // namespace pactline::core
