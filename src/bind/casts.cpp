#include <map>

#include "bind/derived.hpp"
#include "bind/expression_binder.hpp"
#include "ir/build.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

using ir::ExprPtr;

/// A type as a cast writes it.
struct CastTarget {
  Type type;
  bool sized = true;                   // False for a bare `numeric`.
  std::optional<std::int64_t> length;  // Of a `varchar(n)`.
  std::string unit;                    // Of an `interval '3' day`.
};

CastTarget read_sized(const std::string& name, const std::vector<std::int64_t>& sizes,
                      const Span& span) {
  // The parser gives an interval's unit as a bit.
  static const std::map<std::int64_t, std::string> units{
      {2, "month"}, {4, "year"}, {8, "day"}, {1024, "hour"}, {2048, "minute"}, {4096, "second"}};
  if (name == "varchar" && sizes.size() == 1 && sizes[0] > 0) return {Kind::string, true, sizes[0]};
  if (name == "interval" && units.contains(sizes[0]))
    return {.type = Kind::interval, .unit = units.at(sizes[0])};
  if (name == "numeric" && sizes.size() <= 2) {
    if (const auto sized =
            parse_type(fmt("decimal({},{})", sizes[0], sizes.size() == 2 ? sizes[1] : 0)))
      return {*sized};
  }
  refuse_construct(span, "this size",
                   "a decimal has up to 38 digits; of the other types only `varchar` has a size");
}

CastTarget read_target(const PgQuery__TypeName& written, const Span& span) {
  constexpr auto small = Type::integer(Width::computed32);
  static const std::map<std::string, Type> kinds{{"int2", small},
                                                 {"int4", small},
                                                 {"int16", small},
                                                 {"int32", small},
                                                 {"int8", Kind::integer},
                                                 {"numeric", Kind::decimal},
                                                 {"float8", Kind::floating},
                                                 {"double", Kind::floating},
                                                 {"text", Kind::string},
                                                 {"varchar", Kind::string},
                                                 {"bool", Kind::boolean},
                                                 {"bytea", Kind::binary},
                                                 {"jsonb", Kind::json}};
  const auto name = syntax::builtin_name({written.names, written.n_names});
  if (name == "float4") refuse_construct(span, "a 32-bit float", "use `float`, which has 64 bits");
  if (name == "bpchar") refuse_construct(span, "`char`", "use `text` or `varchar(n)`");
  const auto type = kinds.contains(name) ? std::optional<Type>(kinds.at(name)) : parse_type(name);
  if (!type || type->kind == Kind::array)
    refuse_construct(span, fmt("the type `{}`", name), "`pactline help sql` lists the types");
  const auto sizes =
      map_to_vector(syntax::Nodes(written.typmods, written.n_typmods),
                    [](const auto* node) { return syntax::as_small_integer(*node).value_or(-1); });
  const bool is_decimal = type->kind == Kind::decimal;
  auto target = sizes.empty() ? CastTarget{is_decimal ? bare_decimal : *type, !is_decimal}
                              : read_sized(name, sizes, span);
  if (written.n_array_bounds == 0) return target;
  if (written.n_array_bounds > 1 || target.length || !target.unit.empty())
    refuse_construct(span, "this array type");
  return {Type::array_of(target.type)};
}

ExprPtr counted_in(const std::string& unit, const ExprPtr& amount, const Span& span) {
  const auto* written = std::get_if<std::string>(ir::as_literal(*amount));
  if (written == nullptr || written->find_first_not_of("+-0123456789") != std::string::npos) {
    refuse_construct(span, "this interval",
                     "write `interval '3' day`, or `interval '3 days 4 hours'`");
  }
  return ir::text(*written + " " + unit, amount->span);
}

/// The type of a bare `numeric`, which rounds only where it must.
Type unsized_decimal(const ExprPtr& value, std::optional<int> scale, const Span& span) {
  if (is_exact_number(value->type.kind)) return ir::decimal_type_of(*value);
  if (value->type.kind != Kind::unknown)
    return scale ? Type::decimal(max_precision, *scale) : bare_decimal;
  ir::Exprs written{value, ir::null_of(Type::decimal(1, 0))};
  return ir::unify(written, "CAST", span);
}

ExprPtr converted(const ExprPtr& value, const Type& type, const Span& span) {
  const auto& from = value->type;
  if (from.kind == Kind::json && (is_number(type.kind) || type.kind == Kind::boolean))
    return json_as_scalar(value, type, span);
  if (from.kind == Kind::array && type.kind == Kind::array && !always_fits(from, type))
    return cast_elements(value, type.element(), span);
  return ir::cast(value, type, span);
}

}  // namespace

ExprPtr ExpressionBinder::bind_cast(const PgQuery__TypeCast& cast, std::optional<int> scale) {
  const auto span = tree_.span(cast.type_name->location);
  const auto target = read_target(*cast.type_name, span);
  if (target.type.kind == Kind::array && cast.arg->node_case == PG_QUERY__NODE__NODE_A_ARRAY_EXPR) {
    const auto elements = map_to_vector(
        bind_all({cast.arg->a_array_expr->elements, cast.arg->a_array_expr->n_elements}),
        [&](const ExprPtr& element) { return ir::cast(element, target.type.element()); });
    return elements.empty() ? ir::literal(std::string("[]"), target.type, span)
                            : ir::retyped(ir::call(ir::Fn::array_of, elements, span), target.type);
  }
  if (target.sized)
    scale = is_exact_number(target.type.kind) ? std::optional(target.type.scale) : std::nullopt;
  auto value = bind(*cast.arg, scale);
  if (!target.unit.empty()) value = counted_in(target.unit, value, span);
  const Type type = target.sized ? target.type : unsized_decimal(value, scale, span);
  value = ir::retyped(converted(value, type, span), type);
  return target.length ? ir::call(ir::Fn::left, {value, ir::integer(*target.length)}, span) : value;
}

}  // namespace pactline::core
