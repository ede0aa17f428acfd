#include "engines/sqlite/functions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "driver/routines.hpp"
#include "engines/sqlite/values.hpp"
#include "pactline/core/convert.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core::sqlite {
namespace {

using Values = std::span<sqlite3_value*>;

/// Text that one call needs. It is kept between calls, so that they do not allocate.
struct Scratch {
  std::string value;
  std::string form;
};

/// `body` takes the arguments and a Scratch, and returns a Native. An arity of -1 takes any number.
template <class Body>
void define(sqlite3* database, const std::string& name, int arity, Body body) {
  struct State {
    Body body;
    Scratch scratch;
  };
  const auto call = [](sqlite3_context* context, int count, sqlite3_value** args) {
    auto& state = *static_cast<State*>(sqlite3_user_data(context));
    state.scratch.value.clear();
    guarded(context, [&] { set_result(context, state.body(Values(args, count), state.scratch)); });
  };
  sqlite3_create_function_v2(database, name.c_str(), arity, function_flags,
                             new State{std::move(body)}, call, nullptr, nullptr,
                             [](void* state) { delete static_cast<State*>(state); });
}

void define_routine(sqlite3* database, const Routine& routine) {
  const auto kinds = routine.all_parameters();
  define(database, routine.name, static_cast<int>(kinds.size()),
         [&routine, kinds, cells = std::vector<Cell>(kinds.size())](Values args,
                                                                    Scratch& scratch) mutable {
           for (std::size_t at = 0; at < args.size(); ++at) {
             cells[at] = from_query_form(native_of(args[at]), kinds[at]);
           }
           return to_query_form(routine.call(cells, scratch.value), routine.result, scratch.form);
         });
}

/// `pl_read_KIND` gives null for what is not a value of the type. `pl_is_KIND` only says whether it
/// is one or null, which spares a check the making of each value.
void define_readers(sqlite3* database, Kind kind) {
  const auto read = [kind](Values args, Scratch& scratch) {
    const Type type = kind == Kind::decimal
                          ? Type::decimal(sqlite3_value_int(args[1]), sqlite3_value_int(args[2]))
                          : kind;
    return from_stored_form(native_of(args[0]), type, scratch.value);
  };
  const int arity = kind == Kind::decimal ? 3 : 1;
  define(database, "pl_read_" + to_string(kind), arity,
         [kind, read](Values args, Scratch& scratch) {
           return to_query_form(read(args, scratch).value_or(Null{}), kind, scratch.form);
         });
  define(database, "pl_is_" + to_string(kind), arity, [read](Values args, Scratch& scratch) {
    return Native{std::int64_t{read(args, scratch) ? 1 : 0}};
  });
}

Native read_any(Values args, Scratch& scratch) {
  const auto [cell, is_blob] = native_of(args[0]);
  if (is_null(cell)) return {};
  const auto text =
      is_blob ? "x'" + to_text(cell, Kind::binary) + "'" : to_text(cell, Kind::integer);
  return {scratch.value = is_text(text) ? text : printable(text)};
}

Native decimal_literal(Values args, Scratch& scratch) {
  const auto numeral = parse_numeral(std::get<std::string_view>(native_of(args[0]).cell)).value();
  return to_query_form(to_decimal(numeral, -numeral.exponent, Rounding::exact).value(),
                       Kind::decimal, scratch.form);
}

Native concat_ws(Values args, Scratch& scratch) {
  const auto separator = native_of(args[0]).cell;
  if (is_null(separator)) return {};
  bool first = true;
  for (auto* arg : args.subspan(1)) {
    const auto part = native_of(arg).cell;
    if (is_null(part)) continue;
    if (!std::exchange(first, false)) scratch.value += std::get<std::string_view>(separator);
    scratch.value += std::get<std::string_view>(part);
  }
  return {scratch.value};
}

/// Skips nulls. The arguments are of one type, so only NaN can be of another storage class.
Native extreme(Values args, std::weak_ordering wanted) {
  Native best;
  for (auto* arg : args) {
    const auto next = native_of(arg);
    if (is_null(next.cell)) continue;
    const bool alike = next.cell.index() == best.cell.index();
    if (is_null(best.cell) ||
        (alike ? compare(next.cell, best.cell) : next.cell.index() <=> best.cell.index()) == wanted)
      best = next;
  }
  return best;
}

}  // namespace

void register_functions(sqlite3* database) {
  for (const auto& routine : routines()) define_routine(database, routine);
  for (const Kind kind : scalar_kinds()) define_readers(database, kind);
  for (const Kind kind : {Kind::decimal, Kind::floating}) {
    define(database, "pl_store_" + to_string(kind), 1, [kind](Values args, Scratch& scratch) {
      return to_stored_form(from_query_form(native_of(args[0]), kind), kind,
                            DecimalStorage::numeric, scratch.form);
    });
  }
  define(database, "pl_read_any", 1, read_any);
  define(database, "pl_decimal", 1, decimal_literal);
  define(database, "pl_concat_ws", -1, concat_ws);
  define(database, "pl_greatest", -1,
         [](Values args, Scratch&) { return extreme(args, std::weak_ordering::greater); });
  define(database, "pl_least", -1,
         [](Values args, Scratch&) { return extreme(args, std::weak_ordering::less); });
  define(
      database, "pl_read_array", 2,
      [types = std::map<std::string, Type, std::less<>>()](Values args, Scratch& scratch) mutable {
        const auto name = std::get<std::string_view>(native_of(args[1]).cell);
        const auto type = types.contains(name)
                              ? types.find(name)
                              : types.emplace(name, parse_type(name).value()).first;
        return Native{
            from_stored_form(native_of(args[0]), type->second, scratch.value).value_or(Null{})};
      });
  register_aggregates(database);
}

}  // namespace pactline::core::sqlite
