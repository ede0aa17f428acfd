#include "ir/build.hpp"
#include "ir/catalog.hpp"

namespace pactline::core::ir {
namespace {

/// The first argument's type, which must be an array.
Type require_array(Arguments& args, std::size_t count) {
  args.require_count(count, count);
  if (args.kind(0) != Kind::array) args.refuse(0, "an array");
  return args.exprs[0]->type;
}

Type constructor_type(Arguments& args) {
  args.require_count(1, 10'000);
  const Type element = args.unify();
  if (element.kind == Kind::array) args.refuse(0, "a value that is not an array");
  return Type::array_of(element);
}

Type element_type(Arguments& args) {
  const Type array = require_array(args, 2);
  args.require(1, Kind::integer);
  return array.element();
}

Type both_arrays(Arguments& args) {
  args.require_count(2, 2);
  args.unify();
  return require_array(args, 2);
}

TypeRule compares_elements(Type result) {
  return [result](Arguments& args) {
    const Kind element = both_arrays(args).element_kind;
    if (!can_be_key(element) || element == Kind::floating)
      args.refuse(0, "an array of exact values");
    return result;
  };
}

Type joined_type(Arguments& args) {
  const Kind element = require_array(args, 2).element_kind;
  if (!joins_as_text(element)) args.refuse(0, "an array of strings, integers, dates or uuids");
  args.require(1, Kind::string);
  return Kind::string;
}

Type series_type(Arguments& args) {
  args.require_count(2, 3);
  if (!is_point_in_time(args.kind(0)) && !is_point_in_time(args.kind(1))) {
    const auto width = computed_width(args.exprs);
    if (args.exprs.size() == 2) args.exprs.push_back(integer(1));
    takes({Kind::integer, Kind::integer, Kind::integer}, Kind::integer)(args);
    if (std::get<std::int64_t>(args.require_literal(2, Kind::integer)) == 0)
      args.refuse(2, "a step that is not zero");
    return Type::integer(std::min(width, Width::int64));
  }
  // As in PostgreSQL, dates alone give instants.
  const Kind widest = std::max(args.kind(0) == Kind::unknown ? Kind::date : args.kind(0),
                               args.kind(1) == Kind::unknown ? Kind::date : args.kind(1));
  const Kind kind = widest == Kind::timestamp ? Kind::timestamp : Kind::timestamptz;
  takes({kind, kind, Kind::interval}, kind)(args);
  const auto step = std::get<Interval>(args.require_literal(2, Kind::interval));
  const bool forward = step.months > 0 || step.days > 0 || step.micros > 0;
  const bool backward = step.months < 0 || step.days < 0 || step.micros < 0;
  if (forward == backward) args.refuse(2, "a step in one direction");
  return kind;
}

}  // namespace

bool joins_as_text(Kind element) {
  return element == Kind::string || element == Kind::integer || element == Kind::date ||
         element == Kind::uuid;
}

void add_array_functions(Catalog& catalog) {
  catalog.add({Fn::array_of, "ARRAY […]", constructor_type, Nulls::never});
  // The index is null or positive.
  catalog.add({Fn::array_element, "array [index]", element_type, Nulls::possible});
  catalog.add({Fn::cardinality, "cardinality", [](Arguments& args) {
                 require_array(args, 1);
                 return Kind::integer;
               }});
  catalog.add({Fn::array_concat, "array_cat", both_arrays, Nulls::skip});
  catalog.add({Fn::array_contains, "array @> array", compares_elements(Kind::boolean)});
  catalog.add({Fn::array_overlaps, "&&", compares_elements(Kind::boolean)});
  // What is sought comes as an array of one, since it may be null.
  catalog.add(
      {Fn::array_position, "array_position", compares_elements(Kind::integer), Nulls::possible});
  catalog.add({Fn::array_to_string, "array_to_string", joined_type});
  catalog.add({Fn::string_to_array, "string_to_array", [](Arguments& args) {
                 const Type type =
                     takes({Kind::string, Kind::string}, Type::array_of(Kind::string))(args);
                 args.require_text(1);
                 return type;
               }});
  catalog.add({Fn::unnest, "unnest",
               [](Arguments& args) { return require_array(args, 1).element(); }, Nulls::possible,
               Role::rows});
  catalog.add({Fn::generate_series, "generate_series", series_type, Nulls::never, Role::rows});
}

}  // namespace pactline::core::ir
