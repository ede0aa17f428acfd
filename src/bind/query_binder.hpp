#pragma once

#include "bind/correlation.hpp"
#include "bind/expression_binder.hpp"

namespace pactline::core {

/// Turns the syntax of a SELECT into IR. A copy of it binds each nested one.
class QueryBinder {
 public:
  QueryBinder(const syntax::Tree& tree, const Environment& environment)
      : tree_(tree), environment_(environment) {}

  [[nodiscard]] BoundQuery bind(const syntax::Select& select) const;

  // What expressions need of the query that they are in.

  [[nodiscard]] const syntax::Tree& tree() const { return tree_; }
  [[nodiscard]] const Environment& environment() const { return environment_; }
  /// A query that can also name the columns of `scope`: through `correlation`, or else directly.
  [[nodiscard]] ir::RelPtr bind_inner(const syntax::Select& select, const Scope& scope,
                                      Correlation* correlation) const;
  /// A column of `scope`, or of a query around it. `table` may be empty.
  [[nodiscard]] ir::ExprPtr resolve(const Scope& scope, const std::string& table,
                                    const std::string& name, const Span& span) const;
  /// One of the WINDOW clause, which comes before `user` if that is there too.
  [[nodiscard]] const PgQuery__WindowDef& window_named(
      const char* name, const Span& span, const PgQuery__WindowDef* user = nullptr) const;
  [[nodiscard]] bool defines(const PgQuery__WindowDef& window) const;

 private:
  struct Cte {
    std::string name;
    /// Gives its rows under an alias.
    std::function<ir::RelPtr(const std::string& alias, const Span& span)> use;
  };
  struct Outer {
    const Scope* scope;
    Correlation* correlation;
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
  [[nodiscard]] OpenQuery bind_open(const syntax::Select& select) const;
  [[nodiscard]] ir::ExprPtr resolve_outer(std::size_t depth, const std::string& table,
                                          const std::string& name, const Span& span) const;
  static ir::RelPtr close(OpenQuery query);

  // ctes.cpp
  void bind_ctes(const PgQuery__WithClause& with);
  [[nodiscard]] ir::RelPtr bind_recursive(const PgQuery__CommonTableExpr& cte) const;

  // set_operations.cpp
  [[nodiscard]] OpenQuery bind_set_operation(const syntax::Select& select) const;
  [[nodiscard]] OpenQuery bind_values(const syntax::Select& select) const;
  static std::vector<ir::RelPtr> align(std::vector<OpenQuery> sides);

  // select.cpp
  [[nodiscard]] OpenQuery bind_select(const syntax::Select& select) const;
  ir::NamedExprs bind_outputs(const syntax::Select& select, const Scope& scope,
                              Diagnostics& mistakes) const;
  [[nodiscard]] std::vector<ir::Exprs> bind_grouping_sets(const syntax::Node& node,
                                                          const ir::NamedExprs& outputs,
                                                          const Scope& scope) const;
  [[nodiscard]] ir::ExprPtr bind_output_or_expr(const syntax::Node& node,
                                                const ir::NamedExprs& outputs,
                                                const Scope& scope) const;
  [[nodiscard]] std::vector<ir::SortKey> bind_order(const syntax::Select& select,
                                                    const ir::NamedExprs& outputs,
                                                    const Scope& scope) const;
  [[nodiscard]] ir::RelPtr sort_and_limit(const syntax::Select& select, ir::RelPtr rows,
                                          std::vector<ir::SortKey> order) const;

  // from.cpp
  [[nodiscard]] Source bind_from(syntax::Nodes items) const;
  /// `before` has the tables that a lateral item can name.
  [[nodiscard]] Source bind_from_item(const syntax::Node& item, const Scope& before) const;
  [[nodiscard]] Source bind_table(const PgQuery__RangeVar& table) const;
  [[nodiscard]] Source bind_function(const PgQuery__RangeFunction& function, const Scope& before,
                                     const Span& span) const;
  [[nodiscard]] Source bind_join(const PgQuery__JoinExpr& join, const Scope& before,
                                 const Span& span) const;
  static ir::RelPtr rename(const ir::RelPtr& rows, syntax::Nodes names, const Span& span);
  /// A filter, with the equalities that connect two tables moved into their join.
  static ir::RelPtr filter_joined(ir::RelPtr rows, const ir::ExprPtr& condition);

  [[nodiscard]] ExpressionBinder expressions(const Scope& scope) const { return {*this, scope}; }

  const syntax::Tree& tree_;
  const Environment& environment_;
  std::vector<Cte> ctes_;      // The innermost last.
  std::vector<Outer> outers_;  // The same.
  syntax::Nodes windows_;
};

}  // namespace pactline::core
