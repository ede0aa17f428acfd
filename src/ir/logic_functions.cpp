#include <limits>

#include "ir/build.hpp"
#include "ir/catalog.hpp"

namespace pactline::core::ir {
namespace {

TypeRule connective(std::size_t most = std::numeric_limits<std::size_t>::max()) {
  return [most](Arguments& args) {
    args.require_count(1, most);
    for (auto& expr : args.exprs) expr = condition(expr, args.function);
    return Kind::boolean;
  };
}

Type null_test(Arguments& args) {
  args.require_count(1, 1);
  args.exprs[0] = settle(args.exprs[0]);
  return Kind::boolean;
}

TypeRule comparison(std::size_t most) {
  return [most](Arguments& args) {
    args.require_count(2, most);
    args.unify_comparable();
    return Kind::boolean;
  };
}

TypeRule picks_one(std::size_t least, std::size_t most, Type (Arguments::*unify)()) {
  return [=](Arguments& args) {
    args.require_count(least, most);
    return (args.*unify)();
  };
}

/// The result is never the second argument.
Type nullif_type(Arguments& args) {
  args.require_count(2, 2);
  const Type first = args.exprs[0]->type;
  auto type = args.unify_comparable();
  if (first.kind == type.kind && first.scale == type.scale) {
    type.width = first.width;
    type.places = first.places;
  }
  return type;
}

}  // namespace

void add_logic_functions(Catalog& catalog) {
  constexpr std::size_t most_choices = 100;  // SQLite's limit on a function's arguments is near.
  constexpr std::size_t most_listed = 100'000;
  catalog.add({Fn::all_of, "AND", connective()});
  catalog.add({Fn::any_of, "OR", connective()});
  catalog.add({Fn::negation, "NOT", connective(1)});
  catalog.add({Fn::is_null, "IS NULL", null_test, Nulls::never});
  catalog.add({Fn::is_not_null, "IS NOT NULL", null_test, Nulls::never});
  catalog.add({Fn::equal, "=", comparison(2)});
  catalog.add({Fn::not_equal, "<>", comparison(2)});
  catalog.add({Fn::less, "<", comparison(2)});
  catalog.add({Fn::less_or_equal, "<=", comparison(2)});
  catalog.add({Fn::greater, ">", comparison(2)});
  catalog.add({Fn::greater_or_equal, ">=", comparison(2)});
  catalog.add({Fn::distinct, "IS DISTINCT FROM", comparison(2), Nulls::never});
  catalog.add({Fn::not_distinct, "IS NOT DISTINCT FROM", comparison(2), Nulls::never});
  catalog.add({Fn::in_list, "IN", comparison(most_listed)});
  catalog.add(
      {Fn::coalesce, "coalesce", picks_one(1, most_choices, &Arguments::unify), Nulls::skip});
  catalog.add({Fn::nullif, "nullif", nullif_type, Nulls::possible});
  catalog.add({Fn::greatest, "greatest", picks_one(1, most_choices, &Arguments::unify_comparable),
               Nulls::skip});
  catalog.add(
      {Fn::least, "least", picks_one(1, most_choices, &Arguments::unify_comparable), Nulls::skip});
  catalog.add({Fn::cast, "CAST", nullptr});  // Its type is written, not inferred: see `ir::cast`.
}

}  // namespace pactline::core::ir
