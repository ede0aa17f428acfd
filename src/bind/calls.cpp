#include <map>

#include "base/format.hpp"
#include "bind/expression_binder.hpp"
#include "ir/build.hpp"
#include "ir/catalog.hpp"

namespace pactline {
namespace {

using ir::ExprPtr;
using ir::Fn;

/// A type as a cast writes it.
struct CastTarget {
  Type type;
  bool sized = true;                   // False for a bare `numeric`.
  std::optional<std::int64_t> length;  // Of a `varchar(n)`.
};

std::optional<std::int64_t> as_small_integer(const syntax::Node& node) {
  const bool is_integer = node.node_case == PG_QUERY__NODE__NODE_A_CONST &&
                          node.a_const->val_case == PG_QUERY__A__CONST__VAL_IVAL;
  return is_integer ? std::optional(node.a_const->ival->ival) : std::nullopt;
}

CastTarget read_target(const PgQuery__TypeName& written, const Span& span) {
  static const std::map<std::string, Kind> kinds{
      {"int2", Kind::integer},    {"int4", Kind::integer},    {"int8", Kind::integer},
      {"numeric", Kind::decimal}, {"float8", Kind::floating}, {"double", Kind::floating},
      {"text", Kind::string},     {"varchar", Kind::string},  {"bool", Kind::boolean},
      {"bytea", Kind::binary},    {"jsonb", Kind::json}};
  const auto name = syntax::builtin_name({written.names, written.n_names});
  if (written.n_array_bounds > 0) refuse_construct(span, "an array");
  if (name == "float4") refuse_construct(span, "a 32-bit float", "use `float`, which has 64 bits");
  if (name == "bpchar") refuse_construct(span, "`char`", "use `text` or `varchar(n)`");
  const auto type = kinds.contains(name) ? std::optional<Type>(kinds.at(name)) : parse_type(name);
  if (!type) refuse_construct(span, fmt("the type `{}`", name), "docs/language.md lists the types");
  const auto sizes =
      map_to_vector(syntax::Nodes(written.typmods, written.n_typmods),
                    [](const auto* node) { return as_small_integer(*node).value_or(-1); });
  if (sizes.empty())
    return {type->kind == Kind::decimal ? default_decimal : *type, type->kind != Kind::decimal};
  if (name == "varchar" && sizes.size() == 1 && sizes[0] > 0) return {Kind::string, true, sizes[0]};
  if (name == "numeric" && sizes.size() <= 2) {
    const auto sized =
        parse_type(fmt("decimal({},{})", sizes[0], sizes.size() == 2 ? sizes[1] : 0));
    if (sized) return {*sized};
  }
  refuse_construct(span, "this size",
                   "a decimal has up to 38 digits; of the other types only `varchar` has a size");
}

/// `concat` prints a boolean as `t` or `f`, unlike a cast.
ExprPtr as_concatenated(const ExprPtr& expr) {
  auto text = ir::cast(expr, Kind::string);
  return expr->type.kind == Kind::boolean ? ir::call(Fn::left, {text, ir::integer(1)}) : text;
}

ExprPtr concatenate(const std::string& name, const ir::Exprs& given, const Span& span) {
  auto args = map_to_vector(given, as_concatenated);
  if (name == "concat") args.insert(args.begin(), ir::text(""));
  return ir::call(Fn::concat_ws, std::move(args), span);
}

}  // namespace

ExprPtr ExpressionBinder::bind_call(const PgQuery__FuncCall& call, std::optional<int> scale) {
  const auto span = tree_.span(call.location);
  const auto name = syntax::builtin_name({call.funcname, call.n_funcname});
  if (call.over != nullptr) refuse_construct(span, "a window function");
  if (call.n_agg_order > 0) refuse_construct(span, "an ordered aggregate");
  if (call.func_variadic != 0) refuse_construct(span, "VARIADIC");
  if (name == "avg") return bind_average(call, scale);
  const auto* function = ir::catalog().find(name == "concat" ? "concat_ws" : name);
  if (function == nullptr || function->id == Fn::cast) {
    auto known = ir::catalog().names();
    known.insert(known.end(), {"avg", "concat"});
    const auto close = nearest(name, known);
    fail(code::sql_unknown_name, span, fmt("portable SQL has no function `{}`", name),
         close ? fmt("did you mean `{}`?", *close) : "docs/language.md lists the functions");
  }
  const syntax::Nodes args(call.args, call.n_args);
  if (function->is_aggregate) return bind_aggregate(call, function->id, bind_all(args));
  if (call.agg_star != 0 || call.agg_distinct != 0 || call.agg_filter != nullptr || args.empty()) {
    fail(code::type_mismatch, span, fmt("`{}` takes one or more plain arguments", name),
         "`*`, DISTINCT and FILTER are for aggregates");
  }
  if (function->id == Fn::round) return bind_round(call);
  if (function->id == Fn::concat_ws) return concatenate(name, bind_all(args), span);
  auto bound = bind_all(args);
  // With a quoted second argument, PostgreSQL takes it as a pattern, even `'2'`.
  if (name == "substring" && bound.size() > 1 && bound[1]->type.kind == Kind::unknown)
    bound[1] = ir::settle(bound[1]);
  return ir::call(function->id, std::move(bound), span);
}

ExprPtr ExpressionBinder::bind_aggregate(const PgQuery__FuncCall& call, Fn function,
                                         ir::Exprs args) {
  const auto span = tree_.span(call.location);
  if (function == Fn::count && args.empty() && call.agg_star == 0) {
    fail(code::type_mismatch, span, "`count` has no argument", "write `count(*)`");
  }
  ir::Call bound{function, std::move(args), call.agg_distinct != 0};
  for (const auto& arg : bound.args) {
    refuse_aggregates(arg, "another aggregate");
    if (bound.distinct) ir::require_comparable(*arg, "compared");
  }
  if (call.agg_filter != nullptr)
    bound.filter = ir::condition(bind_plain(*call.agg_filter, "FILTER"), "FILTER");
  return ir::call(std::move(bound), span);
}

ExprPtr ExpressionBinder::bind_average(const PgQuery__FuncCall& call, std::optional<int> scale) {
  const auto span = tree_.span(call.location);
  auto exprs = bind_all({call.args, call.n_args});
  const ir::Arguments args{exprs, "avg", span};
  args.require_count(1, 1);
  if (!is_number(args.kind(0))) args.refuse(0, "a number");
  return divide_at(bind_aggregate(call, Fn::sum, exprs), bind_aggregate(call, Fn::count, exprs),
                   scale, span);
}

ExprPtr ExpressionBinder::bind_round(const PgQuery__FuncCall& call) {
  const auto places = call.n_args == 1 ? 0 : as_small_integer(*call.args[1]).value_or(-1);
  const bool is_scale = places >= 0 && places <= max_precision;
  auto args = bind_all({call.args + 1, call.n_args - 1});
  args.insert(args.begin(),
              bind(*call.args[0], is_scale ? std::optional<int>(places) : std::nullopt));
  auto rounded = ir::call(Fn::round, args, tree_.span(call.location));
  const bool already = args[0]->type.kind == Kind::decimal && args[0]->type.scale == places;
  return already ? args[0] : rounded;
}

ExprPtr ExpressionBinder::bind_cast(const PgQuery__TypeCast& cast, std::optional<int> scale) {
  const auto span = tree_.span(cast.type_name->location);
  auto target = read_target(*cast.type_name, span);
  const bool rounds = is_exact_number(target.type.kind);
  const auto value = bind(*cast.arg, !target.sized ? scale
                                     : rounds      ? std::optional(target.type.scale)
                                                   : std::nullopt);
  if (!target.sized && is_exact_number(value->type.kind)) {
    target.type = ir::decimal_type_of(*value);
  } else if (!target.sized && value->type.kind == Kind::unknown) {
    ir::Exprs written{value, ir::null_of(Type::decimal(1, 0))};
    target.type = ir::unify(written, "CAST", span);
  } else if (!target.sized && scale) {
    target.type.scale = *scale;
  }
  auto converted = ir::cast(value, target.type, span);
  return target.length ? ir::call(Fn::left, {converted, ir::integer(*target.length)}, span)
                       : converted;
}

}  // namespace pactline
