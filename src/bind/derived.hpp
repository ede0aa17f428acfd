#pragma once

#include <functional>
#include <map>

#include "ir/catalog.hpp"

/// Functions that are written in terms of those in the catalog, so that no dialect needs to know
/// them.
namespace pactline::core {

/// One call, with its arguments bound.
struct Use {
  std::string name;
  ir::Exprs args;
  Span span;
  std::optional<int> scale;  // Of a `round` or a cast directly around it.
  ir::Call modifiers;        // Its DISTINCT, FILTER, ORDER BY and OVER.
  ir::ExprPtr now;

  /// For checking the arguments.
  ir::Arguments check() { return {args, name, span}; }
  [[nodiscard]] Kind kind(std::size_t at) const {
    return at < args.size() ? args[at]->type.kind : Kind::unknown;
  }
  [[nodiscard]] ir::ExprPtr call(ir::Fn function, ir::Exprs operands) const;
  /// With this call's modifiers.
  [[nodiscard]] ir::ExprPtr aggregate(ir::Fn function, const ir::Exprs& operands) const;
  void refuse_distinct() const;
};

struct Derived {
  std::function<ir::ExprPtr(Use&)> build;
  bool is_aggregate = false;
};
using DerivedFunctions = std::map<std::string, Derived>;

/// A name here wins over the same one in the catalog.
const DerivedFunctions& derived_functions();
ir::ExprPtr call_derived(const std::string& name, ir::Exprs args, const Span& span);

/// A quotient, root, logarithm or power of decimals, to `scale` places. Anything else is unchanged.
ir::ExprPtr at_scale(const ir::ExprPtr& expr, std::optional<int> scale);

constexpr std::int64_t largest_index = 1'000'000'000;

/// `array[index]` and `array[first:last]`.
ir::ExprPtr array_at(const ir::ExprPtr& array, ir::ExprPtr index, const Span& span);
ir::ExprPtr array_slice(const ir::ExprPtr& array, const ir::ExprPtr& first, const ir::ExprPtr& last,
                        const Span& span);

/// A cast of each element.
ir::ExprPtr cast_elements(const ir::ExprPtr& array, const Type& element, const Span& span);

/// A value as `concat` prints it: like a cast, but a boolean is `t` or `f`.
ir::ExprPtr as_concatenated(const ir::ExprPtr& expr);

/// A cast of JSON to a number or a boolean.
ir::ExprPtr json_as_scalar(const ir::ExprPtr& json, const Type& type, const Span& span);

void add_derived_statistics(DerivedFunctions& all);
void add_derived_numbers(DerivedFunctions& all);
void add_derived_text(DerivedFunctions& all);
void add_derived_times(DerivedFunctions& all);
void add_derived_json(DerivedFunctions& all);
void add_derived_arrays(DerivedFunctions& all);

}  // namespace pactline::core
