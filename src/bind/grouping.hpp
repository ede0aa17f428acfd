#pragma once

#include "bind/scope.hpp"

namespace pactline {

/// Splits the expressions of a grouped SELECT into an Aggregate and what is computed above it.
class Grouping {
 public:
  Grouping(const ir::Exprs& keys, const Scope& scope);

  /// `expr` in terms of the Aggregate's columns. Refuses a column that has no one value in a group.
  ir::ExprPtr lift(const ir::ExprPtr& expr);
  /// The Aggregate, with everything that has been lifted.
  [[nodiscard]] ir::RelPtr over(ir::RelPtr input) const;

 private:
  struct Output {
    ir::ExprPtr expr;
    ir::Column column;
  };

  void add_key(const ir::ExprPtr& expr);
  ir::ExprPtr lift_column(const ir::ExprPtr& expr, ir::ColumnId id);
  ir::ExprPtr lift_aggregate(const ir::ExprPtr& expr);

  const Scope& scope_;
  std::vector<Output> keys_;
  std::vector<Output> aggregates_;
};

}  // namespace pactline
