#pragma once

#include "ir/rel.hpp"

namespace pactline::core {

/// The values that a subquery takes from the row around it.
struct Correlation {
  std::vector<ir::ColumnId> parameters;
  ir::Exprs arguments;

  /// What the subquery writes for an expression of the query around it.
  ir::ExprPtr pass(const ir::ExprPtr& argument);

  /// The subquery as an expression, with all that has been passed.
  [[nodiscard]] ir::ExprPtr use(ir::Subquery::Use use, const ir::RelPtr& query, const Span& span,
                                ir::ExprPtr sought = nullptr) const;
};

}  // namespace pactline::core
