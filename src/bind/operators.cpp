#include <utility>

#include "base/format.hpp"
#include "bind/expression_binder.hpp"
#include "ir/build.hpp"
#include "ir/catalog.hpp"

namespace pactline {
namespace {

using ir::ExprPtr;
using ir::Fn;

ExprPtr negate_if(bool negated, const ExprPtr& expr) {
  return negated ? ir::call(Fn::negation, {expr}, expr->span) : expr;
}

std::string symbol_of(const PgQuery__AExpr& op) {
  return syntax::builtin_name({op.name, op.n_name});
}

/// The parser turns `pattern ESCAPE mark` into a call.
const PgQuery__FuncCall* as_escape_clause(const syntax::Node& node) {
  if (node.node_case != PG_QUERY__NODE__NODE_FUNC_CALL) return nullptr;
  const auto* call = node.func_call;
  const bool is_escape = syntax::builtin_name({call->funcname, call->n_funcname}) == "like_escape";
  return is_escape && call->n_args == 2 ? call : nullptr;
}

/// The same pattern with a backslash as its escape.
ExprPtr with_backslash_escapes(ir::Exprs exprs, const Span& span) {
  ir::Arguments args{exprs, "LIKE … ESCAPE", span};
  std::string_view rest = std::get<std::string>(args.require_literal(0, Kind::string));
  const auto& mark = std::get<std::string>(args.require_literal(1, Kind::string));
  if (count_code_points(mark) > 1) args.refuse(1, "one character");
  std::string pattern;
  for (bool escaped = false; !rest.empty();) {
    const auto character = take_code_points(rest, 1);
    rest.remove_prefix(character.size());
    const bool was_escaped = std::exchange(escaped, !escaped && character == mark);
    if (escaped || (!was_escaped && character == "\\")) pattern += '\\';
    if (!escaped) pattern += character;
  }
  return ir::text(pattern, exprs[0]->span);
}

}  // namespace

ExprPtr divide_at(ExprPtr dividend, ExprPtr divisor, std::optional<int> scale, const Span& span) {
  auto quotient = ir::call(Fn::divide, {std::move(dividend), std::move(divisor)}, span);
  if (!scale || quotient->type.kind != Kind::decimal) return quotient;
  return ir::make_expr(quotient->node, Type::decimal(max_precision, *scale), quotient->nullable,
                       span);
}

ExprPtr ExpressionBinder::bind_operator(const PgQuery__AExpr& op, std::optional<int> scale) {
  const auto span = tree_.span(op.location);
  const auto binary = [&](Fn function) {
    return ir::call(function, {bind(*op.lexpr), bind(*op.rexpr)}, span);
  };
  switch (op.kind) {
    case PG_QUERY__A__EXPR__KIND__AEXPR_OP: return bind_symbol(op, scale);
    case PG_QUERY__A__EXPR__KIND__AEXPR_DISTINCT: return binary(Fn::distinct);
    case PG_QUERY__A__EXPR__KIND__AEXPR_NOT_DISTINCT: return binary(Fn::not_distinct);
    case PG_QUERY__A__EXPR__KIND__AEXPR_NULLIF: return binary(Fn::nullif);
    case PG_QUERY__A__EXPR__KIND__AEXPR_IN: {
      ir::Exprs args{bind(*op.lexpr)};
      args.append_range(bind_all({op.rexpr->list->items, op.rexpr->list->n_items}));
      return negate_if(symbol_of(op) == "<>", ir::call(Fn::in_list, std::move(args), span));
    }
    case PG_QUERY__A__EXPR__KIND__AEXPR_LIKE:
    case PG_QUERY__A__EXPR__KIND__AEXPR_ILIKE: return bind_like(op);
    case PG_QUERY__A__EXPR__KIND__AEXPR_BETWEEN:
    case PG_QUERY__A__EXPR__KIND__AEXPR_NOT_BETWEEN:
    case PG_QUERY__A__EXPR__KIND__AEXPR_BETWEEN_SYM:
    case PG_QUERY__A__EXPR__KIND__AEXPR_NOT_BETWEEN_SYM: return bind_between(op);
    case PG_QUERY__A__EXPR__KIND__AEXPR_SIMILAR:
      refuse_construct(span, "SIMILAR TO", "use LIKE or `~`");
    default: refuse_construct(span, "ANY or ALL", "use `IN (…)`");
  }
}

ExprPtr ExpressionBinder::bind_symbol(const PgQuery__AExpr& op, std::optional<int> scale) {
  const auto span = tree_.span(op.location);
  const auto symbol = symbol_of(op);
  if (op.lexpr == nullptr) {
    if (symbol != "-" && symbol != "+") refuse_construct(span, fmt("the operator `{}`", symbol));
    const auto negative = ir::call(Fn::minus, {bind(*op.rexpr)}, span);
    return symbol == "-" ? negative : ir::children(*negative).front();
  }
  const bool negated = symbol == "!~";
  const auto* function = ir::catalog().find(negated ? "~" : symbol);
  if (function == nullptr) {
    refuse_construct(span, fmt("the operator `{}`", symbol),
                     symbol == "==" ? "write `=`" : "docs/language.md lists the operators");
  }
  ir::Exprs args{bind(*op.lexpr), bind(*op.rexpr)};
  if (function->id == Fn::divide) return divide_at(args[0], args[1], scale, span);
  return negate_if(negated, ir::call(function->id, std::move(args), span));
}

ExprPtr ExpressionBinder::bind_like(const PgQuery__AExpr& op) {
  const auto span = tree_.span(op.location);
  ir::Exprs args{bind(*op.lexpr)};
  const auto* escape = as_escape_clause(*op.rexpr);
  args.push_back(escape != nullptr ? with_backslash_escapes(bind_all({escape->args, 2}), span)
                                   : bind(*op.rexpr));
  auto like = ir::call(Fn::like, args, span);
  if (op.kind == PG_QUERY__A__EXPR__KIND__AEXPR_ILIKE) {
    for (auto& arg : args) arg = ir::call(Fn::lower, {arg}, span);
    like = ir::call(Fn::like, args, span);
  }
  return negate_if(symbol_of(op).starts_with('!'), like);
}

ExprPtr ExpressionBinder::bind_between(const PgQuery__AExpr& op) {
  const auto span = tree_.span(op.location);
  const auto subject = bind(*op.lexpr);
  const auto ends = bind_all({op.rexpr->list->items, 2});
  const auto within = [&](const ExprPtr& low, const ExprPtr& high) {
    return ir::call(Fn::all_of,
                    {ir::call(Fn::greater_or_equal, {subject, low}, span),
                     ir::call(Fn::less_or_equal, {subject, high}, span)},
                    span);
  };
  const auto symbol = symbol_of(op);
  auto test = within(ends[0], ends[1]);
  if (symbol.ends_with("SYMMETRIC"))
    test = ir::call(Fn::any_of, {test, within(ends[1], ends[0])}, span);
  return negate_if(symbol.starts_with("NOT"), test);
}

}  // namespace pactline
