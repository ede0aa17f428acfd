#include "ir/build.hpp"
#include "ir/catalog.hpp"

namespace pactline::ir {
namespace {

Type count_type(Arguments& args) {
  args.require_count(0, 1);
  for (auto& expr : args.exprs) expr = settle(expr);
  return Kind::integer;
}

Type sum_type(Arguments& args) {
  args.require_count(1, 1);
  if (!is_number(args.kind(0))) args.refuse(0, "a number");
  if (args.kind(0) == Kind::floating) return Kind::floating;
  return Type::decimal(max_precision, args.exprs[0]->type.scale);
}

Type extreme_type(Arguments& args) {
  args.require_count(1, 1);
  return args.unify_comparable();
}

}  // namespace

void add_aggregate_functions(Catalog& catalog) {
  const auto add = [&](Fn id, std::string name, TypeRule rule, Names aliases = {}) {
    const auto nulls = id == Fn::count ? Nulls::never : Nulls::possible;
    catalog.add({id, std::move(name), std::move(rule), nulls, true, std::move(aliases)});
  };
  add(Fn::count, "count", count_type);
  add(Fn::sum, "sum", sum_type);
  add(Fn::min, "min", extreme_type);
  add(Fn::max, "max", extreme_type);
  add(Fn::bool_and, "bool_and", takes({Kind::boolean}, Kind::boolean), {"every"});
  add(Fn::bool_or, "bool_or", takes({Kind::boolean}, Kind::boolean));
}

}  // namespace pactline::ir
