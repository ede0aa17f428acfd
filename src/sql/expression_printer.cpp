#include "sql/expression_printer.hpp"

#include <algorithm>

#include "base/diagnostic.hpp"
#include "base/format.hpp"
#include "base/overloaded.hpp"
#include "ir/catalog.hpp"

namespace pactline::sql {
namespace {

/// Whether an integer literal among the call's arguments needs no cast to make it 64 bits: either
/// it only counts places or characters, or another argument gives the result that width.
bool takes_bare_integers(const ir::Call& call) {
  const auto is_wide = [](const ir::ExprPtr& arg) {
    return arg->type.kind != Kind::integer || ir::as_literal(*arg) == nullptr;
  };
  if (call.function == ir::Fn::nullif) return is_wide(call.args.front());
  return std::ranges::any_of(call.args, is_wide);
}

}  // namespace

Sql ExpressionPrinter::print(const ir::Expr& expr, const ColumnTexts& columns) {
  return match(
      expr.node, [&](const ir::ColumnRef& ref) { return columns.at(ref.id); },
      [&](const ir::Literal& literal) { return dialect_.literal(literal.value, expr.type); },
      [&](const ir::Parameter& parameter) { return print_parameter(parameter, expr.type); },
      [&](const ir::Call& call) { return print_call(call, expr.type, columns); },
      [&](const ir::Case& choice) { return print_case(choice, columns); });
}

Sql ExpressionPrinter::print_parameter(const ir::Parameter& parameter, const Type& type) {
  const std::size_t at =
      std::ranges::find(parameters_, parameter.name, &BoundParameter::name) - parameters_.begin();
  if (at == parameters_.size()) parameters_.push_back({parameter.name, type, parameter.value});
  return dialect_.placeholder(at + 1, type);
}

Sql ExpressionPrinter::print_call(const ir::Call& call, const Type& type,
                                  const ColumnTexts& columns) {
  const auto* spelling = dialect_.spellings().find(call, type);
  if (spelling == nullptr) {
    fail(code::missing_capability, {},
         fmt("this {} server cannot keep the meaning of `{}`", dialect_.name(),
             ir::catalog().at(call.function).name),
         "set `sql_pushdown: disabled` to run the steps locally");
  }
  CallSite site{call, type};
  const bool bare = takes_bare_integers(call);
  for (const auto& arg : call.args) {
    const auto* whole = std::get_if<std::int64_t>(ir::as_literal(*arg));
    const bool is_small = whole != nullptr && arg->type.kind == Kind::integer &&
                          *whole == static_cast<std::int32_t>(*whole);
    site.args.push_back(bare && is_small ? number(*whole) : print(*arg, columns));
  }
  if (call.filter) site.suffix = fmt(" FILTER (WHERE {})", print(*call.filter, columns).text);
  return (*spelling)(site);
}

Sql ExpressionPrinter::print_case(const ir::Case& choice, const ColumnTexts& columns) {
  Names parts;
  for (const auto& branch : choice.branches) {
    const auto condition = print(*branch.condition, columns);
    parts.push_back(fmt("WHEN {} THEN {}", condition.text, print(*branch.result, columns).text));
  }
  const auto* otherwise = ir::as_literal(*choice.otherwise);
  if (otherwise == nullptr || !is_null(*otherwise))
    parts.push_back("ELSE " + print(*choice.otherwise, columns).text);
  const auto text = clause("CASE", parts, "");
  return {fmt("{}{}END", text, text.contains(line_break) ? line_break : " ")};
}

}  // namespace pactline::sql
