#include "driver/routines.hpp"

#include <algorithm>
#include <utility>

#include "pactline/core/convert.hpp"
#include "pactline/core/dialect.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

void add_casts(std::vector<Routine>& all) {
  for (const Kind from : scalar_kinds()) {
    for (const Kind to : scalar_kinds()) {
      if (!can_cast(from, to) || (from == to && to != Kind::decimal)) continue;
      const auto body = [from, to](Routine::Args args, std::string& scratch) {
        const auto size = [&](std::size_t at) {
          return static_cast<int>(std::get<std::int64_t>(args[at]));
        };
        return cast(args[0], from, to == Kind::decimal ? Type::decimal(size(1), size(2)) : to,
                    scratch);
      };
      all.push_back({fmt("{}_to_{}", to_string(from), to_string(to)),
                     ir::Fn::cast,
                     {from},
                     to,
                     body,
                     to == Kind::decimal});
    }
  }
}

}  // namespace

std::vector<Kind> Routine::all_parameters() const {
  auto kinds = parameters;
  if (takes_result_type) kinds.insert(kinds.end(), 2, Kind::integer);
  return kinds;
}

Cell Routine::call(Args args, std::string& scratch) const {
  for (std::size_t at = 0; takes_small_integers && at < parameters.size(); ++at) {
    const auto* count =
        parameters[at] == Kind::integer ? std::get_if<std::int64_t>(&args[at]) : nullptr;
    if (count != nullptr && !std::in_range<std::int32_t>(*count))
      throw ValueError("integer out of range");
  }
  return std::ranges::any_of(args, is_null<std::string_view>) ? Cell{} : body(args, scratch);
}

const std::vector<Routine>& routines() {
  static const auto all = [] {
    std::vector<Routine> built;
    add_casts(built);
    add_number_routines(built);
    const auto of_numbers = built.size();
    add_text_routines(built);
    add_regex_routines(built);
    add_time_routines(built);
    add_collection_routines(built);
    for (auto& routine : built) {
      routine.name.insert(0, sql::routine_prefix);
      routine.takes_small_integers =
          &routine >= &built[of_numbers] && routine.function != ir::Fn::to_json;
    }
    return built;
  }();
  return all;
}

const Routine* find_routine(const ir::Call& call, const Type& result) {
  const auto kind_of = [](const ir::ExprPtr& arg) { return arg->type.kind; };
  const auto found = std::ranges::find_if(routines(), [&](const Routine& routine) {
    return routine.function == call.function && routine.result == result.kind &&
           std::ranges::equal(routine.parameters, call.args, {}, {}, kind_of);
  });
  return found == routines().end() ? nullptr : &*found;
}

bool has_routine(const ir::Call& call, const Type& result) {
  return find_routine(call, result) != nullptr;
}

sql::Sql call_routine(const sql::CallSite& site) {
  const auto& routine = *find_routine(site.call, site.type);
  auto args = site.args;
  if (routine.takes_result_type)
    args.insert(args.end(), {sql::number(site.type.precision), sql::number(site.type.scale)});
  return sql::function(routine.name, args);
}

}  // namespace pactline::core
