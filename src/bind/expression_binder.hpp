#pragma once

#include <optional>

#include "bind/query.hpp"
#include "bind/scope.hpp"
#include "bind/syntax.hpp"

namespace pactline {

[[noreturn]] void refuse_construct(const Span& span, std::string_view construct,
                                   std::string hint = "docs/language.md says what is");

/// Turns the syntax of an expression into IR. Aggregates stay where they were written.
class ExpressionBinder {
 public:
  ExpressionBinder(const syntax::Tree& tree, const Environment& environment, const Scope& scope)
      : tree_(tree), environment_(environment), scope_(scope) {}

  /// `scale` is that of a `round` or a cast directly around the expression, so that a quotient is
  /// rounded only once.
  ir::ExprPtr bind(const syntax::Node& node, std::optional<int> scale = std::nullopt);
  /// Refuses aggregates. `clause` names the place for messages.
  ir::ExprPtr bind_plain(const syntax::Node& node, std::string_view clause);

  /// The name that PostgreSQL gives a column with no alias. Empty if it has none.
  static std::string default_name(const syntax::Node& node);

 private:
  ir::ExprPtr dispatch(const syntax::Node& node, std::optional<int> scale);
  ir::Exprs bind_all(syntax::Nodes nodes);
  ir::ExprPtr bind_column(const PgQuery__ColumnRef& column);
  ir::ExprPtr bind_parameter(const PgQuery__ParamRef& parameter);
  ir::ExprPtr bind_constant(const PgQuery__AConst& constant);
  ir::ExprPtr bind_case(const PgQuery__CaseExpr& choice);
  ir::ExprPtr bind_connective(const PgQuery__BoolExpr& connective);
  ir::ExprPtr bind_truth_test(const PgQuery__BooleanTest& test);

  // operators.cpp
  ir::ExprPtr bind_operator(const PgQuery__AExpr& op, std::optional<int> scale);
  ir::ExprPtr bind_symbol(const PgQuery__AExpr& op, std::optional<int> scale);
  ir::ExprPtr bind_like(const PgQuery__AExpr& op);
  ir::ExprPtr bind_between(const PgQuery__AExpr& op);

  // calls.cpp
  ir::ExprPtr bind_call(const PgQuery__FuncCall& call, std::optional<int> scale);
  ir::ExprPtr bind_aggregate(const PgQuery__FuncCall& call, ir::Fn function, ir::Exprs args);
  ir::ExprPtr bind_average(const PgQuery__FuncCall& call, std::optional<int> scale);
  ir::ExprPtr bind_round(const PgQuery__FuncCall& call);
  ir::ExprPtr bind_cast(const PgQuery__TypeCast& cast, std::optional<int> scale);

  const syntax::Tree& tree_;
  const Environment& environment_;
  const Scope& scope_;
  int depth_ = 0;
};

/// `dividend / divisor`, to `scale` places if it is a decimal.
ir::ExprPtr divide_at(ir::ExprPtr dividend, ir::ExprPtr divisor, std::optional<int> scale,
                      const Span& span);
void refuse_aggregates(const ir::ExprPtr& expr, std::string_view place);

}  // namespace pactline
