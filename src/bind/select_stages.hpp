#pragma once

#include "bind/scope.hpp"

namespace pactline::core {

/// A SELECT after its WHERE. Each stage puts an operator on `rows`, and restates the expressions
/// that remain in terms of that operator's columns.
struct SelectStages {
  ir::RelPtr rows;
  ir::NamedExprs outputs;
  ir::ExprPtr having;
  std::vector<ir::SortKey> order;
  ir::Exprs distinct_on;

  /// Whether it groups even with no GROUP BY.
  [[nodiscard]] bool aggregates();

  void group(const std::vector<ir::Exprs>& sets, const Scope& scope);
  void compute_windows();
  /// For a function such as `unnest` among the outputs.
  void expand_rows();
  /// DISTINCT.
  void remove_repeats();
  /// DISTINCT ON.
  void keep_first_of_each();

 private:
  std::vector<ir::ExprPtr*> remaining();
  /// Replaces each outermost part that passes `test` with a new column, and returns those.
  std::pair<ir::Exprs, ir::Columns> take_out(bool (*test)(const ir::Expr&));
};

}  // namespace pactline::core
