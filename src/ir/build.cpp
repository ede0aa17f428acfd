#include "ir/build.hpp"

#include <algorithm>
#include <set>

#include "ir/catalog.hpp"
#include "pactline/core/convert.hpp"
#include "pactline/core/diagnostic.hpp"
#include "pactline/core/format.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core::ir {
namespace {

ExprPtr cast_literal(const Expr& expr, const Value& value, const Type& type) {
  const Kind from = expr.type.kind == Kind::unknown ? Kind::string : expr.type.kind;
  try {
    std::string scratch;
    return literal(own(core::cast(view(value), from, type, scratch)), type, expr.span);
  } catch (const ValueError& error) {
    fail(code::type_mismatch, expr.span, error.what(), "write " + describe(type));
  }
}

/// A quoted number among exact numbers keeps all of its digits.
ExprPtr as_written_number(const ExprPtr& expr) {
  const auto* value = as_literal(*expr);
  if (expr->type.kind != Kind::unknown || is_null(*value)) return expr;
  const auto numeral = parse_numeral(strip(std::get<std::string>(*value)));
  const int scale = numeral ? std::clamp(-numeral->exponent, 0, max_precision) : 0;
  const auto wide = cast(expr, Type::decimal(max_precision, scale));
  return cast(wide, decimal_type_of(*wide));
}

std::optional<Kind> common_kind(Kind a, Kind b) {
  if (a == b || b == Kind::unknown) return a;
  if (a == Kind::unknown) return b;
  // Within each of these families, a later kind holds the earlier ones.
  if ((is_number(a) && is_number(b)) || (is_point_in_time(a) && is_point_in_time(b))) {
    return std::max(a, b);
  }
  return std::nullopt;
}

bool is_null_literal(const Expr& expr) {
  const auto* value = as_literal(expr);
  return value != nullptr && is_null(*value);
}

Width widest(const Exprs& exprs) {
  auto width = Width::int16;
  for (const auto& expr : exprs) {
    // Beside a narrow column, a quoted number is not known to be in its range.
    const bool is_typed = expr->type.kind != Kind::unknown;
    width = std::max(width, is_typed                 ? expr->type.width
                            : is_null_literal(*expr) ? width
                                                     : Width::computed32);
  }
  return width;
}

/// PostgreSQL picks one of the values as it is, with its own places.
Places common_places(const Exprs& exprs, int scale) {
  std::set<Places> found;
  for (const auto& expr : exprs) {
    if (is_null_literal(*expr)) continue;
    const auto& type = expr->type;
    found.insert(type.places == Places::fixed && type.scale != scale ? Places::unknown
                                                                     : type.places);
  }
  return found.size() > 1 ? Places::unknown : found.empty() ? Places::fixed : *found.begin();
}

Type common_decimal(Exprs& exprs) {
  int whole_digits = 0;
  int scale = 0;
  for (auto& expr : exprs) {
    expr = as_written_number(expr);
    if (expr->type.kind == Kind::unknown) continue;
    const auto type = decimal_type_of(*expr);
    whole_digits = std::max(whole_digits, type.precision - type.scale);
    scale = std::max(scale, type.scale);
  }
  auto common = capped_decimal(whole_digits, scale);
  common.places = common_places(exprs, scale);
  return common;
}

/// Whether a decimal, or each in an array, is not written with all the places of its type.
bool has_loose_places(const Type& type) { return type.scale > 0 && type.places != Places::fixed; }

ExprPtr decimal_as_text(const ExprPtr& number, const Span& span) {
  if (number->type.places == Places::unknown || number->type.kind == Kind::array) {
    fail(code::sql_unsupported, span,
         "this number has no fixed number of decimal places, so its text could differ from "
         "PostgreSQL's, as `19.9` does from `19.900`",
         "fix the places with `round(x, 2)` or with a type like `decimal(12,2)`, or drop the "
         "trailing zeros with `trim_scale(x)`");
  }
  const auto padded = cast(with_fixed_places(number), Kind::string, span);
  return call(Fn::rtrim, {call(Fn::rtrim, {padded, text("0")}, span), text(".")}, span);
}

bool is_castable(const Type& from, const Type& to) {
  if (from.kind != Kind::array || to.kind != Kind::array) return can_cast(from.kind, to.kind);
  return always_fits(from.element(), to.element()) ||
         (from.element_kind == Kind::integer && to.element_kind == Kind::floating);
}

Type common_array(const Exprs& exprs, std::string_view place, const Span& span) {
  Exprs elements;
  for (const auto& expr : exprs) {
    if (expr->type.kind == Kind::array)
      elements.push_back(ref(new_column("", expr->type.element(), true)));
  }
  return Type::array_of(unify(elements, place, span));
}

ExprPtr connect(Fn function, Exprs terms) {
  if (terms.empty()) return boolean(function == Fn::all_of);
  return terms.size() == 1 ? terms.front() : call(function, std::move(terms));
}

}  // namespace

ExprPtr ref(const Column& column, Span span) {
  return make_expr(ColumnRef{column.id}, column.type, column.nullable, std::move(span));
}

ExprPtr literal(Value value, Type type, Span span) {
  const bool nullable = is_null(value);
  return make_expr(Literal{std::move(value)}, type, nullable, std::move(span));
}

ExprPtr integer(std::int64_t value, Span span) {
  return literal(value, Kind::integer, std::move(span));
}
ExprPtr boolean(bool value, Span span) { return literal(value, Kind::boolean, std::move(span)); }
ExprPtr text(std::string value, Span span) {
  return literal(std::move(value), Kind::string, std::move(span));
}
ExprPtr null_of(Type type) { return literal(Null{}, type); }

ExprPtr call(Fn function, Exprs args, Span span) {
  return call(Call{function, std::move(args)}, std::move(span));
}

ExprPtr call(Call call, Span span) {
  // JSON keeps the places of a number.
  if (call.function == Fn::to_json && call.args.size() == 1 && has_loose_places(call.args[0]->type))
    call.args[0] = cast(decimal_as_text(call.args[0], span), Kind::json, span);
  const auto& function = catalog().at(call.function);
  Arguments arguments{call.args, function.name, span, &call.order};
  const Type type = function.type_rule(arguments);
  const auto nullable_args = std::ranges::count_if(call.args, &Expr::nullable);
  bool nullable = function.nulls == Nulls::possible;
  if (function.nulls == Nulls::propagate) nullable = nullable_args > 0;
  if (function.nulls == Nulls::skip) nullable = nullable_args == std::ssize(call.args);
  return make_expr(std::move(call), type, nullable, std::move(span));
}

ExprPtr case_when(std::vector<Branch> branches, ExprPtr otherwise, Span span) {
  if (branches.empty()) return otherwise;
  auto results = map_to_vector(branches, &Branch::result);
  results.push_back(otherwise ? std::move(otherwise) : null_of(Kind::unknown));
  const Type type = unify(results, "CASE", span);
  for (std::size_t at = 0; at < branches.size(); ++at) {
    branches[at] = {condition(branches[at].condition, "WHEN"), results[at]};
  }
  const bool nullable = std::ranges::any_of(results, &Expr::nullable);
  return make_expr(Case{std::move(branches), results.back()}, type, nullable, std::move(span));
}

ExprPtr all_of(Exprs terms) { return connect(Fn::all_of, std::move(terms)); }
ExprPtr any_of(Exprs terms) { return connect(Fn::any_of, std::move(terms)); }

ExprPtr cast(const ExprPtr& expr, const Type& type, const Span& span) {
  if (expr->type == type) return expr;
  const auto& at = span.file ? span : expr->span;
  if (type.kind == Kind::string && expr->type.kind == Kind::decimal && has_loose_places(expr->type))
    return decimal_as_text(expr, at);
  if (expr->type.kind == Kind::unknown && type.kind == Kind::binary) {
    const auto* written = std::get_if<std::string>(as_literal(*expr));
    if (written != nullptr && !written->starts_with("\\x")) {
      fail(code::type_mismatch, at, "a binary literal starts with `\\x`", "write it as '\\x00ff'");
    }
  } else if (expr->type.kind != Kind::unknown && !is_castable(expr->type, type)) {
    fail(code::type_mismatch, at,
         fmt("{} cannot be cast to {}", describe(expr->type), to_string(type)),
         "`pactline help sql` lists the casts");
  }
  if (const auto* value = as_literal(*expr)) return cast_literal(*expr, *value, type);
  return make_expr(Call{Fn::cast, {expr}}, type, expr->nullable, at);
}

ExprPtr retyped(const ExprPtr& expr, const Type& type) {
  if (expr->type.width == type.width && expr->type.places == type.places) return expr;
  auto copy = *expr;
  copy.type = type;
  return std::make_shared<const Expr>(std::move(copy));
}

ExprPtr with_width(const ExprPtr& integer, Width width) {
  return retyped(integer, Type::integer(width));
}

ExprPtr with_fixed_places(const ExprPtr& expr) {
  auto type = expr->type;
  type.places = Places::fixed;
  return retyped(expr, type);
}

Width computed_width(const Exprs& exprs) { return std::max(widest(exprs), Width::computed32); }

ExprPtr settle(const ExprPtr& expr) {
  return expr->type.kind == Kind::unknown ? cast(expr, Kind::string) : expr;
}

ExprPtr condition(const ExprPtr& expr, std::string_view place) {
  if (expr->type.kind != Kind::boolean && expr->type.kind != Kind::unknown) {
    fail(code::type_mismatch, expr->span,
         fmt("{} needs a boolean, and this is {}", place, describe(expr->type)),
         "compare it with something");
  }
  return cast(expr, Kind::boolean);
}

Type unify(Exprs& exprs, std::string_view place, const Span& span) {
  Kind kind = Kind::unknown;
  for (const auto& expr : exprs) {
    const auto common = common_kind(kind, expr->type.kind);
    if (!common) {
      fail(code::type_mismatch, span,
           fmt("{} cannot mix {} with {}", place, to_string(kind), to_string(expr->type.kind)),
           "cast one of them to the other's type");
    }
    kind = *common;
  }
  const Type type = kind == Kind::decimal   ? common_decimal(exprs)
                    : kind == Kind::array   ? common_array(exprs, place, span)
                    : kind == Kind::integer ? Type::integer(widest(exprs))
                    : kind == Kind::unknown ? Kind::string
                                            : kind;
  for (auto& expr : exprs) {
    // Decimals of one scale need no conversion, whatever their precision.
    const bool ready =
        expr->type.kind == Kind::decimal && kind == Kind::decimal && expr->type.scale == type.scale;
    if (!ready) expr = cast(expr, type);
  }
  return type;
}

Type decimal_type_of(const Expr& expr) {
  const auto* value = as_literal(expr);
  if (value == nullptr || is_null(*value)) return as_decimal(expr.type);
  const auto number = exact_number(view(*value));
  return Type::decimal(std::max(count_digits(number.units), number.scale), number.scale);
}

ExprPtr as_exact_decimal(const ExprPtr& number) { return cast(number, decimal_type_of(*number)); }

Type capped_decimal(int whole_digits, int scale) {
  return Type::decimal(std::clamp(whole_digits + scale, 1, max_precision), scale);
}

ExprPtr count_where(ExprPtr condition) {
  return call({.function = Fn::count, .filter = std::move(condition)}, {});
}

}  // namespace pactline::core::ir
