#include <algorithm>

#include "ir/build.hpp"
#include "ir/catalog.hpp"
#include "pactline/core/diagnostic.hpp"
#include "pactline/core/format.hpp"
#include "types/number_format.hpp"

namespace pactline::core::ir {
namespace {

constexpr int largest_product_scale = 26;
constexpr int quotient_scale = 12;

int whole_digits(const Type& type) { return type.precision - type.scale; }

/// The widest kind among the arguments, which must all be numbers.
Kind number_kind(Arguments& args) {
  Kind widest = Kind::integer;
  for (std::size_t at = 0; at < args.exprs.size(); ++at) {
    if (args.kind(at) == Kind::unknown) continue;
    if (!is_number(args.kind(at))) args.refuse(at, "a number");
    widest = std::max(widest, args.kind(at));
  }
  return widest;
}

/// For integers and floats. Decimals keep their own scales, and get their type from `decimal_rule`.
TypeRule of_numbers(std::size_t count, TypeRule decimal_rule) {
  return [count, decimal_rule = std::move(decimal_rule)](Arguments& args) -> Type {
    args.require_count(count, count);
    const Kind kind = number_kind(args);
    const auto width = computed_width(args.exprs);
    for (auto& expr : args.exprs) {
      if (kind != Kind::decimal) {
        expr = cast(expr, kind);
      } else if (expr->type.kind != Kind::decimal) {
        Exprs alone{expr, null_of(Type::decimal(1, 0))};
        unify(alone, args.function, args.span);
        expr = alone.front();
      }
    }
    if (kind == Kind::integer) return Type::integer(width);
    return kind == Kind::decimal ? decimal_rule(args) : kind;
  };
}

/// For exact arithmetic, whose result has a number of places that follows from its arguments'.
TypeRule keeping_places(TypeRule rule) {
  return [rule = std::move(rule)](Arguments& args) {
    const bool are_fixed = std::ranges::all_of(
        args.exprs, [](const ExprPtr& expr) { return expr->type.places == Places::fixed; });
    auto type = rule(args);
    type.places = are_fixed ? Places::fixed : Places::unknown;
    return type;
  };
}

Type addition_type(Arguments& args) {
  const Type common = args.unify();
  return capped_decimal(whole_digits(common) + 1, common.scale);
}

Type product_type(Arguments& args) {
  const Type a = args.exprs[0]->type;
  const Type b = args.exprs[1]->type;
  if (a.scale + b.scale > largest_product_scale) {
    fail(code::type_mismatch, args.span,
         fmt("this product would have {} decimal places, and the limit is {}", a.scale + b.scale,
             largest_product_scale),
         "declare the columns as `decimal(p,s)` with fewer places, or `round` one factor");
  }
  return capped_decimal(whole_digits(a) + whole_digits(b), a.scale + b.scale);
}

Type quotient_type(Arguments& args) {
  return Type::decimal(max_precision, std::max(quotient_scale, args.exprs[0]->type.scale));
}

Type first_argument_type(Arguments& args) { return args.exprs[0]->type; }

Type remainder_type(Arguments& args) {
  const Type type =
      of_numbers(2, keeping_places([](Arguments& decimals) { return decimals.unify(); }))(args);
  if (type.kind == Kind::floating) {
    args.refuse(args.kind(0) == Kind::floating ? 0 : 1, "an integer or a decimal");
  }
  return type;
}

/// A decimal gives a whole decimal. As in PostgreSQL, an integer is taken as a float.
Type whole_number(Arguments& args) {
  args.require_count(1, 1);
  if (number_kind(args) == Kind::decimal) {
    return capped_decimal(whole_digits(args.exprs[0]->type) + 1, 0);
  }
  args.require(0, Kind::floating);
  return Kind::floating;
}

Type with_places(Arguments& args) {
  args.require_count(1, 2);
  if (args.exprs.size() == 1) {
    const Type type = whole_number(args);
    if (type.kind == Kind::decimal) args.exprs.push_back(integer(0));
    return type;
  }
  if (args.kind(0) == Kind::floating) {
    fail(code::type_mismatch, args.span, "a float has no decimal places to round to",
         fmt("write `{}(x::numeric, places)`", args.function));
  }
  if (!is_exact_number(args.kind(0))) args.refuse(0, "a number");
  const auto places = std::get<std::int64_t>(args.require_literal(1, Kind::integer));
  if (places < -max_precision || places > max_precision) args.refuse(1, "from -38 to 38 places");
  args.exprs[0] = cast(args.exprs[0], decimal_type_of(*args.exprs[0]));
  const int digits = whole_digits(args.exprs[0]->type) + 1;
  return capped_decimal(digits, std::max(static_cast<int>(places), 0));
}

/// As in PostgreSQL, integers are taken as floats, and decimals give a decimal.
TypeRule inexact(std::size_t count) {
  return [count](Arguments& args) -> Type {
    args.require_count(count, count);
    if (number_kind(args) != Kind::decimal)
      return takes(std::vector(count, Kind::floating), Kind::floating)(args);
    return of_numbers(count, quotient_type)(args);
  };
}

Type formatted_type(Arguments& args) {
  args.require_count(2, 2);
  if (!is_exact_number(args.kind(0))) args.refuse(0, "an integer or a decimal");
  args.exprs[0] = as_exact_decimal(args.exprs[0]);
  if (!NumberFormat::parse(args.require_text(1))) {
    fail(code::sql_unsupported, args.exprs[1]->span, "this template is not portable",
         "write it with `FM`, `9`, `0`, `,` and `.`, like 'FM9,990.00'");
  }
  return Kind::string;
}

TypeRule or_of_intervals(std::size_t count, TypeRule rule) {
  return [count, rule = std::move(rule)](Arguments& args) {
    const bool of_intervals = !args.exprs.empty() && args.kind(0) == Kind::interval;
    return of_intervals ? takes(std::vector(count, Kind::interval), Kind::interval)(args)
                        : rule(args);
  };
}

}  // namespace

void add_number_functions(Catalog& catalog) {
  catalog.add({Fn::add, "+", or_of_intervals(2, of_numbers(2, keeping_places(addition_type)))});
  catalog.add(
      {Fn::subtract, "-", or_of_intervals(2, of_numbers(2, keeping_places(addition_type)))});
  catalog.add({Fn::multiply, "*", of_numbers(2, keeping_places(product_type))});
  catalog.add({Fn::divide, "/", of_numbers(2, quotient_type)});
  catalog.add({.id = Fn::modulo, .name = "%", .type_rule = remainder_type, .aliases = {"mod"}});
  catalog.add({Fn::minus, "unary -", or_of_intervals(1, of_numbers(1, first_argument_type))});
  catalog.add({Fn::abs, "abs", of_numbers(1, first_argument_type)});
  catalog.add({Fn::sign, "sign", whole_number});
  catalog.add({Fn::round, "round", with_places});
  catalog.add({Fn::trunc, "trunc", with_places});
  catalog.add({Fn::floor, "floor", whole_number});
  catalog.add({.id = Fn::ceil, .name = "ceil", .type_rule = whole_number, .aliases = {"ceiling"}});
  // Each takes a divisor, n, Σx, and three parts that add up to Σx².
  const auto of_sums = of_numbers(6, [](Arguments& args) {
    return Type::decimal(max_precision, std::max(quotient_scale, args.exprs[2]->type.scale));
  });
  catalog.add({Fn::variance_of_sums, "exact variance", of_sums});
  catalog.add({Fn::deviation_of_sums, "exact standard deviation", of_sums});
  for (const auto& [id, name] : {std::pair{Fn::sin, "sin"},
                                 {Fn::cos, "cos"},
                                 {Fn::tan, "tan"},
                                 {Fn::asin, "asin"},
                                 {Fn::acos, "acos"},
                                 {Fn::atan, "atan"}}) {
    catalog.add({id, name, takes({Kind::floating}, Kind::floating)});
  }
  catalog.add({Fn::atan2, "atan2", takes({Kind::floating, Kind::floating}, Kind::floating)});
  catalog.add({Fn::format_number, "to_char of a number", formatted_type});
  catalog.add({Fn::sqrt, "sqrt", inexact(1)});
  catalog.add({Fn::exp, "exp", inexact(1)});
  catalog.add({Fn::ln, "ln", inexact(1)});
  catalog.add({Fn::log10, "log10", inexact(1)});
  catalog.add({.id = Fn::power, .name = "power", .type_rule = inexact(2), .aliases = {"pow", "^"}});
}

}  // namespace pactline::core::ir
