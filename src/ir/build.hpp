#pragma once

#include <string_view>

#include "pactline/core/expr.hpp"

/// Builds typed expressions. These check types and insert casts, and throw an Error at a span.
namespace pactline::core::ir {

ExprPtr ref(const Column& column, Span span = {});
ExprPtr literal(Value value, Type type, Span span = {});
ExprPtr integer(std::int64_t value, Span span = {});
ExprPtr boolean(bool value, Span span = {});
ExprPtr text(std::string value, Span span = {});
ExprPtr null_of(Type type);

ExprPtr call(Fn function, Exprs args, Span span = {});
ExprPtr call(Call call, Span span);
ExprPtr case_when(std::vector<Branch> branches, ExprPtr otherwise, Span span = {});
/// `+`, `-`, `*` or `/`, over numbers or over dates, times and intervals.
ExprPtr arithmetic(Fn function, ExprPtr left, ExprPtr right, const Span& span);
/// `count(*)`, of all the rows if the condition is null.
ExprPtr count_where(ExprPtr condition);
/// AND and OR over any number of terms, even none.
ExprPtr all_of(Exprs terms);
ExprPtr any_of(Exprs terms);

/// SQL's CAST. It may round, and may fail when it runs. A literal is converted at once.
ExprPtr cast(const ExprPtr& expr, const Type& type, const Span& span = {});
/// The same value, with another `width` or other `places`.
ExprPtr retyped(const ExprPtr& expr, const Type& type);
ExprPtr with_width(const ExprPtr& integer, Width width);
/// A decimal whose text is to have its column's scale, whatever PostgreSQL would print.
ExprPtr with_fixed_places(const ExprPtr& expr);
/// That of the widest integer among them, for a value that is computed from them.
Width computed_width(const Exprs& exprs);
/// A literal that has met no type becomes a string.
ExprPtr settle(const ExprPtr& expr);
/// `expr` as a boolean. `place` names the clause for the message.
ExprPtr condition(const ExprPtr& expr, std::string_view place);

/// Casts every expression to the one type that can hold them all, and returns it.
Type unify(Exprs& exprs, std::string_view place, const Span& span);
/// The narrowest decimal type for an integer or decimal expression.
Type decimal_type_of(const Expr& expr);
/// The expression in that type.
ExprPtr as_exact_decimal(const ExprPtr& number);

/// The decimal type with these digits before and after the point, with precision stopped at 38.
Type capped_decimal(int whole_digits, int scale);

}  // namespace pactline::core::ir
