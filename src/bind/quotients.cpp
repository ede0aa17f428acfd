#include "bind/quotients.hpp"

#include <algorithm>

namespace pactline::core {

void warn_of_truncated_sums(const ir::RelPtr& query, Diagnostics& warnings) {
  const auto is_sum = [](const ir::ExprPtr& operand) {
    return operand->type.width == Width::summed;
  };
  const auto warn = [&](const ir::Expr& expr) {
    const auto* division = ir::as_call(expr, ir::Fn::divide);
    if (division != nullptr && expr.type.kind == Kind::integer &&
        std::ranges::any_of(division->args, is_sum)) {
      warnings.warn(
          code::truncated_quotient, expr.span,
          "this division drops the fraction, since a sum of 32-bit integers is an integer",
          "to keep it, write `sum(…)::numeric`; to say that it is meant, write `sum(…)::bigint`");
    }
    return false;
  };
  ir::walk(query, [&](const ir::Rel& rel) {
    for (const auto& expr : ir::exprs_of(rel)) ir::contains(expr, warn);
  });
}

}  // namespace pactline::core
