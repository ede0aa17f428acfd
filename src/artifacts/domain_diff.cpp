#include <algorithm>
#include <limits>

#include "artifacts/contract_diff.hpp"
#include "pactline/core/convert.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

bool holds_all(const Type& wide, const Type& other) {
  return always_fits(other, wide) && (!wide.is_narrow() || other.width <= wide.width);
}

/// Whole numbers as decimals, so that limits of two types can be compared.
Value comparable(const Value& value, Kind kind) {
  return is_exact_number(kind) ? Value(exact_number(view(value))) : value;
}

/// Where values come in steps, above 0 is at least one step.
Bound comparable(const Bound& bound, const Type& type) {
  const int steps = bound.comparison == Comparison::gt   ? 1
                    : bound.comparison == Comparison::lt ? -1
                                                         : 0;
  const auto inclusive = bound.comparison < Comparison::lt ? Comparison::ge : Comparison::le;
  if (!is_exact_number(type.kind) && !std::holds_alternative<std::int64_t>(bound.limit))
    return bound;
  const auto limit = exact_number(view(bound.limit));
  return {inclusive, Decimal{limit.units + steps, limit.scale}};
}

void compare_bounds(ContractChanges& changes, const std::string& label, const Domain& before,
                    const Domain& after, bool is_lower) {
  const auto side = [&](const Domain& domain) {
    auto bounds = domain.bounds;
    std::erase_if(bounds, [&](const Bound& bound) {
      return (bound.comparison < Comparison::lt) != is_lower;
    });
    return bounds;
  };
  const auto words = [&](const Domain& domain) {
    return join(map_to_vector(
                    side(domain),
                    [&](const Bound& bound) { return bound_requirement(bound, domain.type.kind); }),
                " and ");
  };
  const auto asks_more = [&](const Domain& one, const Domain& other) {
    return !std::ranges::all_of(side(one), [&](const Bound& wanted) {
      return std::ranges::any_of(other.bounds, [&](const Bound& given) {
        return implies(comparable(given, other.type), comparable(wanted, one.type));
      });
    });
  };
  if (words(before) != words(after))
    add_rule_change(changes, label, words(before), words(after), asks_more(after, before),
                    asks_more(before, after));
}

Names values_only_in(const Domain& one, const Domain& other) {
  Names found;
  for (const auto& value : *one.values) {
    const auto is_it = [&, wanted = comparable(value, one.type.kind)](const Value& listed) {
      return compare(view(comparable(listed, other.type.kind)), view(wanted)) == 0;
    };
    if (std::ranges::none_of(*other.values, is_it))
      found.push_back(quote_value(view(value), one.type.kind));
  }
  return found;
}

void compare_values(ContractChanges& changes, const std::string& label, const Domain& before,
                    const Domain& after) {
  if (!before.values || !after.values) {
    const auto words = [](const Domain& domain) {
      return domain.values ? values_requirement(*domain.values, domain.type.kind) : "";
    };
    return add_rule_change(changes, label, words(before), words(after), after.values.has_value(),
                           before.values.has_value());
  }
  if (const auto gone = values_only_in(before, after); !gone.empty())
    changes.push_back(
        {.text = fmt("{} may no longer be {}", label, join(gone, ", ")), .tightens = true});
  if (const auto added = values_only_in(after, before); !added.empty())
    changes.push_back({.text = fmt("{} may now be {}", label, join(added, ", ")), .loosens = true});
}

void compare_text_rules(ContractChanges& changes, const std::string& label, const Domain& before,
                        const Domain& after) {
  const auto pattern = [](const Domain& domain) {
    return domain.pattern ? pattern_requirement(domain) : "";
  };
  if (before.pattern != after.pattern)
    add_rule_change(changes, label, pattern(before), pattern(after), after.pattern.has_value(),
                    before.pattern.has_value());
  const auto length = [&](Comparison comparison, std::optional<std::int64_t> limit) {
    return limit ? length_requirement(comparison, *limit, after.type.kind) : "";
  };
  const auto least = after.min_length.value_or(0) <=> before.min_length.value_or(0);
  add_rule_change(changes, label, length(Comparison::ge, before.min_length),
                  length(Comparison::ge, after.min_length), least > 0, least < 0);
  constexpr auto any = std::numeric_limits<std::int64_t>::max();
  const auto most = after.max_length.value_or(any) <=> before.max_length.value_or(any);
  add_rule_change(changes, label, length(Comparison::le, before.max_length),
                  length(Comparison::le, after.max_length), most < 0, most > 0);
}

}  // namespace

void add_rule_change(ContractChanges& changes, const std::string& label, const std::string& before,
                     const std::string& after, bool tightens, bool loosens) {
  if (before == after && !tightens && !loosens) return;
  const auto text = before.empty()  ? "now " + after
                    : after.empty() ? "no longer has the rule that it " + before
                                    : fmt("now {}; it was: {}", after, before);
  changes.push_back({fmt("{} {}", label, text), {}, tightens, loosens});
}

ContractChanges compare_domains(const std::string& label, const Domain& before,
                                const Domain& after) {
  ContractChanges changes;
  if (to_string(before.type) != to_string(after.type)) {
    changes.push_back(
        {fmt("{} is now {}; it was {}", label, describe(after.type), describe(before.type)),
         {},
         !holds_all(after.type, before.type),
         !holds_all(before.type, after.type) || before.type.kind != after.type.kind});
  }
  if (before.nullable != after.nullable)
    changes.push_back({label + (after.nullable ? " may now be null" : " may no longer be null"),
                       {},
                       !after.nullable,
                       after.nullable});
  if (!same_family(before.type, after.type)) return changes;
  for (const bool is_lower : {true, false}) compare_bounds(changes, label, before, after, is_lower);
  compare_values(changes, label, before, after);
  compare_text_rules(changes, label, before, after);
  return changes;
}

}  // namespace pactline::core
