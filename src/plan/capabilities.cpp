#include "plan/capabilities.hpp"

#include <algorithm>

#include "bind/derived.hpp"
#include "ir/build.hpp"
#include "pactline/core/diagnostic.hpp"
#include "sql/support.hpp"

namespace pactline::core {
namespace {

ir::ExprPtr column_of(Type type) { return ir::ref(ir::new_column("c", type, true)); }

/// Columns of each kind, and literals that pass for a unit, a format, a path or a zone.
ir::Exprs sample_arguments() {
  auto samples = map_to_vector(scalar_kinds(), [](Kind kind) {
    return column_of(kind == Kind::decimal ? Type::decimal(9, 2) : kind);
  });
  samples.push_back(column_of(Type::array_of(Kind::integer)));
  samples.push_back(ir::integer(1));
  samples.push_back(ir::literal(Interval{.days = 1}, Kind::interval));
  for (const auto* text : {"day", "YYYY-MM-DD", "UTC", "hex"}) samples.push_back(ir::text(text));
  return samples;
}

ir::ExprPtr call_by_name(const std::string& name, const ir::Exprs& args) {
  const auto* function = ir::catalog().find(name);
  Use use{.name = name, .args = args, .now = column_of(Kind::timestamptz)};
  if (function != nullptr && function->role == ir::Role::ordered_set && args.size() == 1 &&
      is_comparable(args.front()->type.kind)) {
    use.modifiers.order = {{args.front()}};
    use.args.assign(name == "mode" ? 0 : 1, ir::integer(1));
  }
  const auto derived = derived_functions().find(name);
  return derived != derived_functions().end() ? derived->second.build(use)
                                              : use.aggregate(function->id, use.args);
}

std::vector<ir::Exprs> sample_argument_lists() {
  const auto samples = sample_arguments();
  std::vector<ir::Exprs> lists{{}, ir::Exprs(6, ir::integer(1))};
  for (const auto& first : samples)
    lists.insert(lists.end(), {{first}, {first, first, first}, {first, first, first, first}});
  for (const auto& first : samples) {
    for (const auto& second : samples)
      lists.insert(lists.end(), {{first, second},
                                 {first, second, second},
                                 {first, second, first},
                                 {first, first, second}});
  }
  return lists;
}

}  // namespace

Names function_names() {
  std::set<std::string> names;
  for (const auto& name : ir::catalog().names()) {
    // These two are syntax, which no dialect sees as a call by name.
    const auto id = ir::catalog().find(name)->id;
    if (id != ir::Fn::cast && id != ir::Fn::grouping) names.insert(name);
  }
  for (const auto& entry : derived_functions()) names.insert(entry.first);
  return {names.begin(), names.end()};
}

void each_sample_call(const std::string& name,
                      const std::function<bool(const ir::ExprPtr& call, Kind first)>& visit) {
  for (const auto& args : sample_argument_lists()) {
    ir::ExprPtr call;
    if (!Diagnostics().attempt([&] { call = call_by_name(name, args); })) continue;
    if (!visit(call, args.empty() ? Kind::unknown : args.front()->type.kind)) return;
  }
}

std::optional<bool> has_capability(const std::string& name, const sql::Dialect& dialect) {
  const auto features = sql::named_features(dialect);
  if (const auto found = features.find(name); found != features.end()) return found->second;
  if (!std::ranges::contains(function_names(), name)) return std::nullopt;
  bool runs = false;
  each_sample_call(name, [&](const ir::ExprPtr& call, Kind) {
    return !(runs = !sql::find_unsupported(call, dialect));
  });
  return runs;
}

Names capability_names(const sql::Dialect& dialect) {
  auto names = function_names();
  for (const auto& feature : sql::named_features(dialect)) names.push_back(feature.first);
  return names;
}

}  // namespace pactline::core
