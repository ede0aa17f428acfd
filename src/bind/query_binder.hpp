#pragma once

#include "bind/expression_binder.hpp"

namespace pactline {

/// Turns the syntax of a SELECT into IR.
class QueryBinder {
 public:
  QueryBinder(const syntax::Tree& tree, const Environment& environment)
      : tree_(tree), environment_(environment) {}

  BoundQuery bind(const syntax::Select& select);

 private:
  struct Cte {
    std::string name;
    ir::RelPtr query;
  };
  struct Source {
    ir::RelPtr rows;
    Scope scope;
  };
  /// A query whose outputs are not yet projected, so that a literal among them can take its type
  /// from the other side of a UNION.
  struct OpenQuery {
    ir::RelPtr rows;
    ir::NamedExprs outputs;
  };

  // query_binder.cpp
  OpenQuery bind_open(const syntax::Select& select);
  void bind_ctes(const PgQuery__WithClause& with);
  OpenQuery bind_union(const syntax::Select& select);
  OpenQuery bind_values(const syntax::Select& select);
  static OpenQuery unite(std::vector<OpenQuery> sides, const Span& span);
  static ir::RelPtr close(OpenQuery query);

  // select.cpp
  OpenQuery bind_select(const syntax::Select& select);
  ir::NamedExprs bind_outputs(const syntax::Select& select, const Scope& scope,
                              Diagnostics& mistakes);
  ir::ExprPtr bind_group_key(const syntax::Node& node, const ir::NamedExprs& outputs,
                             const Scope& scope);
  std::vector<ir::SortKey> bind_order(const syntax::Select& select, const ir::NamedExprs& outputs,
                                      const Scope& scope);
  ir::ExprPtr find_output(const syntax::Node& node, const ir::NamedExprs& outputs);
  ir::RelPtr sort_and_limit(const syntax::Select& select, ir::RelPtr rows,
                            std::vector<ir::SortKey> order);

  // from.cpp
  Source bind_from(syntax::Nodes items);
  Source bind_from_item(const syntax::Node& item);
  Source bind_table(const PgQuery__RangeVar& table);
  Source bind_join(const PgQuery__JoinExpr& join, const Span& span);
  static ir::RelPtr rename(const ir::RelPtr& rows, syntax::Nodes names, const Span& span);
  /// A filter, with the equalities that connect two tables moved into their join.
  static ir::RelPtr filter_joined(ir::RelPtr rows, const ir::ExprPtr& condition);

  ExpressionBinder expressions(const Scope& scope) { return {tree_, environment_, scope}; }

  const syntax::Tree& tree_;
  const Environment& environment_;
  std::vector<Cte> ctes_;  // The innermost last.
};

}  // namespace pactline
