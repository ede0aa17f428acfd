#include "ir/build.hpp"
#include "ir/catalog.hpp"

namespace pactline::core::ir {
namespace {

/// Engines disagree on counts that are negative, null or huge.
void require_count_from(Arguments& args, std::size_t at, std::int64_t least) {
  const auto count = std::get<std::int64_t>(args.require_literal(at, Kind::integer));
  if (count < least || count > 1'000'000'000)
    args.refuse(at, least == 0 ? "a count" : "a count above zero");
}

Type tile_type(Arguments& args) {
  args.require_count(1, 1);
  require_count_from(args, 0, 1);
  return Kind::integer;
}

Type neighbour_type(Arguments& args) {
  args.require_count(1, 3);
  if (args.exprs.size() == 1) args.exprs.push_back(integer(1));
  require_count_from(args, 1, 0);
  Exprs values{args.exprs[0]};
  if (args.exprs.size() == 3) values.push_back(args.exprs[2]);
  const Type type = unify(values, args.function, args.span);
  args.exprs[0] = cast(values.front(), type);  // An engine may cast the default to this one's type.
  if (args.exprs.size() == 3) args.exprs[2] = values.back();
  return type;
}

TypeRule value_in_frame(std::size_t count) {
  return [count](Arguments& args) {
    args.require_count(count, count);
    if (count == 2) require_count_from(args, 1, 1);
    return (args.exprs[0] = settle(args.exprs[0]))->type;
  };
}

}  // namespace

void add_window_functions(Catalog& catalog) {
  const auto add = [&](Fn id, std::string name, TypeRule rule, Nulls nulls) {
    catalog.add({id, std::move(name), std::move(rule), nulls, Role::window});
  };
  add(Fn::row_number, "row_number", takes({}, Kind::integer), Nulls::never);
  add(Fn::rank, "rank", takes({}, Kind::integer), Nulls::never);
  add(Fn::dense_rank, "dense_rank", takes({}, Kind::integer), Nulls::never);
  add(Fn::percent_rank, "percent_rank", takes({}, Kind::floating), Nulls::never);
  add(Fn::cume_dist, "cume_dist", takes({}, Kind::floating), Nulls::never);
  add(Fn::ntile, "ntile", tile_type, Nulls::never);
  add(Fn::lag, "lag", neighbour_type, Nulls::possible);
  add(Fn::lead, "lead", neighbour_type, Nulls::possible);
  add(Fn::first_value, "first_value", value_in_frame(1), Nulls::possible);
  add(Fn::last_value, "last_value", value_in_frame(1), Nulls::possible);
  add(Fn::nth_value, "nth_value", value_in_frame(2), Nulls::possible);
}

}  // namespace pactline::core::ir
