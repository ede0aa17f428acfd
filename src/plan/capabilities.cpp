#include "plan/capabilities.hpp"

#include <algorithm>

#include "base/diagnostic.hpp"
#include "bind/derived.hpp"
#include "ir/build.hpp"
#include "sql/support.hpp"

namespace pactline {
namespace {

ir::ExprPtr column_of(Type type) { return ir::ref(ir::new_column("c", type, true)); }

/// Columns of each kind, and literals that pass for a unit, a format, a path or a zone.
ir::Exprs sample_arguments() {
  auto samples = map_to_vector(scalar_kinds(), [](Kind kind) {
    return column_of(kind == Kind::decimal ? Type::decimal(9, 2) : kind);
  });
  samples.push_back(column_of(Type::array_of(Kind::integer)));
  samples.push_back(ir::integer(1));
  for (const auto* text : {"day", "YYYY-MM-DD", "UTC", "hex"}) samples.push_back(ir::text(text));
  return samples;
}

ir::ExprPtr call_by_name(const std::string& name, const ir::Exprs& args) {
  const auto derived = derived_functions().find(name);
  if (derived == derived_functions().end()) return ir::call(ir::catalog().find(name)->id, args);
  Use use{.name = name, .args = args, .now = column_of(Kind::timestamptz)};
  return derived->second.build(use);
}

std::vector<ir::Exprs> sample_argument_lists() {
  const auto samples = sample_arguments();
  std::vector<ir::Exprs> lists{{}, ir::Exprs(6, ir::integer(1))};
  for (const auto& first : samples) {
    lists.push_back({first});
    for (const auto& second : samples) {
      lists.push_back({first, second});
      for (const auto& third : samples) lists.push_back({first, second, third});
    }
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

FunctionSupport function_support(const std::string& name, const sql::Dialect& dialect) {
  FunctionSupport support;
  std::set<Kind> kept;
  bool any_call = false;
  for (const auto& args : sample_argument_lists()) {
    ir::ExprPtr call;
    if (!Diagnostics().attempt([&] { call = call_by_name(name, args); })) continue;
    any_call = true;
    const bool runs = !sql::find_unsupported(call, dialect);
    support.runs = support.runs || runs;
    if (!args.empty()) (runs ? kept : support.never).insert(args.front()->type.kind);
  }
  std::erase_if(support.never, [&](Kind kind) { return kept.contains(kind); });
  // An ordered-set aggregate takes no call without WITHIN GROUP.
  if (const auto* function = ir::catalog().find(name); !any_call && function != nullptr)
    support.runs = dialect.spellings().claims(function->id);
  return support;
}

std::optional<bool> has_capability(const std::string& name, const sql::Dialect& dialect) {
  const auto features = sql::named_features(dialect);
  if (const auto found = features.find(name); found != features.end()) return found->second;
  if (!std::ranges::contains(function_names(), name)) return std::nullopt;
  return function_support(name, dialect).runs;
}

Names capability_names(const sql::Dialect& dialect) {
  auto names = function_names();
  for (const auto& feature : sql::named_features(dialect)) names.push_back(feature.first);
  return names;
}

}  // namespace pactline
