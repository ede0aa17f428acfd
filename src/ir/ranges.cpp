#include "ir/ranges.hpp"

#include <algorithm>
#include <map>

#include "base/overloaded.hpp"
#include "pactline/core/convert.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core::ir {
namespace {

using End = std::optional<Decimal>;

/// Without casts that change no number.
const Expr& uncast(const Expr& expr) {
  const auto* inner = &expr;
  while (const auto* cast = as_call(*inner, Fn::cast)) {
    const Type& from = cast->args[0]->type;
    const Type& to = inner->type;
    if (!is_exact_number(from.kind) || !is_exact_number(to.kind) || from.scale > to.scale) break;
    inner = cast->args[0].get();
  }
  return *inner;
}

End as_number(const Expr& expr) {
  const auto* value = as_literal(uncast(expr));
  if (value == nullptr || is_null(*value) || !is_exact_number(expr.type.kind)) return std::nullopt;
  return exact_number(view(*value));
}

/// `column < limit`, or the like.
struct Comparison {
  Fn function;
  Decimal limit;
};

std::optional<Comparison> as_comparison(const Expr& condition, ColumnId column) {
  const auto* call = std::get_if<Call>(&condition.node);
  if (call == nullptr || call->function < Fn::less || call->function > Fn::greater_or_equal)
    return std::nullopt;
  const auto* compared = as_column(uncast(*call->args[0]));
  const auto limit = as_number(*call->args[1]);
  if (compared == nullptr || *compared != column || !limit) return std::nullopt;
  return Comparison{call->function, *limit};
}

/// The first value of the scale that is past a limit, or else the limit.
Decimal past(Decimal limit, int scale, int direction) {
  const auto exact = rescale(limit, scale, Rounding::exact);
  return exact.and_then([&](Decimal on_scale) { return add(on_scale, {direction, scale}); })
      .value_or(limit);
}

Range both(const Range& a, const Range& b) {
  return {std::max(a.least, b.least),
          a.most && b.most ? std::min(a.most, b.most) : std::max(a.most, b.most)};
}

Range either(const Range& a, const Range& b) {
  return {std::min(a.least, b.least), a.most && b.most ? std::max(a.most, b.most) : End()};
}

End combined(const End& a, const End& b, End (*operation)(Decimal, Decimal)) {
  return a && b ? operation(*a, *b) : std::nullopt;
}

bool is_not_negative(const Range& range) { return range.least >= Decimal{}; }

class Ranger {
 public:
  explicit Ranger(const DatasetRanges& dataset_ranges) : dataset_ranges_(dataset_ranges) {}

  /// Unbounded for a column of an outer query.
  Range of_column(const RelPtr& rel, ColumnId id) {
    const auto found = std::ranges::find(rel->columns, id, &Column::id);
    if (found == rel->columns.end() || !is_exact_number(found->type.kind)) return {};
    if (const auto known = known_.find({rel, id}); known != known_.end()) return known->second;
    return known_[{rel, id}] = at(rel, found - rel->columns.begin());
  }

 private:
  Range at(const RelPtr& rel, std::size_t position) {
    const auto& column = rel->columns[position];
    const auto same_place = [&](const RelPtr& input) {
      return of_column(input, input->columns[position].id);
    };
    return match(
        rel->node, [](const Scan&) { return Range{}; }, [](const OneRow&) { return Range{}; },
        [](const Expand&) { return Range{}; }, [](const Recursive&) { return Range{}; },
        [](const LastRound&) { return Range{}; },
        [&](const Input& op) { return dataset_ranges_(op.dataset, position); },
        [&](const Named& op) { return same_place(op.query); },
        [&](const Sort& op) { return of_column(op.input, column.id); },
        [&](const Limit& op) { return of_column(op.input, column.id); },
        [&](const Filter& op) {
          return both(of_column(op.input, column.id), range_under(conjuncts(op.condition), column));
        },
        [&](const Project& op) { return of_expr(*op.exprs[position], op.input); },
        [&](const Join& op) {
          return both(of_column(op.left, column.id), of_column(op.right, column.id));
        },
        [&](const Aggregate& op) {
          const auto keys = op.keys.size();
          return of_expr(position < keys ? *op.keys[position] : *op.aggregates[position - keys],
                         op.input);
        },
        [&](const Windowed& op) {
          const auto width = op.input->columns.size();
          return position < width ? of_column(op.input, column.id)
                                  : of_expr(*op.calls[position - width], op.input);
        },
        [&](const UnionAll& op) -> Range {
          return *std::ranges::fold_left_first(map_to_vector(op.inputs, same_place), either);
        });
  }

  Range of_expr(const Expr& written, const RelPtr& input) {
    const auto& expr = uncast(written);
    if (!is_exact_number(expr.type.kind)) return {};
    if (const auto number = as_number(expr)) return {number, number};
    if (const auto* id = as_column(expr)) return of_column(input, *id);
    if (const auto* call = std::get_if<Call>(&expr.node)) return of_call(*call, input);
    const auto* choice = std::get_if<Case>(&expr.node);
    if (choice == nullptr) return {};
    auto results = map_to_vector(choice->branches, &Branch::result);
    results.push_back(choice->otherwise);
    return of_any(results, input);
  }

  Range of_any(const Exprs& exprs, const RelPtr& input) {
    std::optional<Range> range;
    for (const auto& expr : exprs) {
      if (const auto* value = as_literal(*expr); value != nullptr && is_null(*value)) continue;
      range = range ? either(*range, of_expr(*expr, input)) : of_expr(*expr, input);
    }
    return range.value_or(Range{});
  }

  Range of_call(const Call& call, const RelPtr& input) {
    const auto arg = [&](std::size_t index) { return of_expr(*call.args[index], input); };
    switch (call.function) {
      case Fn::count:
      case Fn::abs:
      case Fn::length:
      case Fn::octet_length: return {Decimal{}};
      case Fn::row_number:
      case Fn::rank:
      case Fn::dense_rank: return {Decimal{1}};
      case Fn::min:
      case Fn::max:
      case Fn::nullif: return arg(0);
      case Fn::coalesce:
      case Fn::greatest:
      case Fn::least: return of_any(call.args, input);
      case Fn::sum: {  // Of no rows, it is null.
        const auto term = arg(0);
        return is_not_negative(term) ? Range{term.least} : Range{};
      }
      case Fn::add: {
        const auto a = arg(0);
        const auto b = arg(1);
        return {combined(a.least, b.least, add), combined(a.most, b.most, add)};
      }
      case Fn::multiply:
        return is_not_negative(arg(0)) && is_not_negative(arg(1)) ? Range{Decimal{}} : Range{};
      default: return {};
    }
  }

  const DatasetRanges& dataset_ranges_;
  std::map<std::pair<RelPtr, ColumnId>, Range> known_;
};

/// The text values that a condition holds a column to. Nothing for any other condition.
std::optional<Names> listed_for(const Expr& condition, ColumnId column) {
  const auto* call = std::get_if<Call>(&condition.node);
  if (call == nullptr || (call->function != Fn::in_list && call->function != Fn::equal))
    return std::nullopt;
  const auto* listed = as_column(*call->args[0]);
  if (listed == nullptr || *listed != column || call->args[0]->type.kind != Kind::string)
    return std::nullopt;
  Names values;
  for (const auto& arg : std::span(call->args).subspan(1)) {
    const auto* text = std::get_if<std::string>(as_literal(*arg));
    if (text == nullptr) return std::nullopt;  // With a null in it, a list is never false.
    values.push_back(*text);
  }
  return values;
}

}  // namespace

bool Range::keeps(const ExprPtr& condition, ColumnId column) const {
  const auto comparison = as_comparison(*condition, column);
  if (!comparison) return false;
  const auto [function, limit] = *comparison;
  if (function == Fn::greater || function == Fn::greater_or_equal)
    return least && (function == Fn::greater ? *least > limit : *least >= limit);
  return most && (function == Fn::less ? *most < limit : *most <= limit);
}

Range range_under(const Exprs& conditions, const Column& column) {
  Range range;
  for (const auto& condition : conditions) {
    const auto comparison = as_comparison(*condition, column.id);
    if (!comparison) continue;
    const auto [function, limit] = *comparison;
    const int scale = column.type.scale;
    range = both(range, function == Fn::greater            ? Range{past(limit, scale, 1)}
                        : function == Fn::less             ? Range{{}, past(limit, scale, -1)}
                        : function == Fn::greater_or_equal ? Range{limit}
                                                           : Range{{}, limit});
  }
  return range;
}

Range range_of(const RelPtr& rel, ColumnId column, const DatasetRanges& dataset_ranges) {
  return Ranger(dataset_ranges).of_column(rel, column);
}

bool implies_list(const Exprs& conditions, const ExprPtr& wanted) {
  const auto used = columns_used(wanted);
  const auto allowed = used.size() == 1 ? listed_for(*wanted, *used.begin()) : std::nullopt;
  return allowed && std::ranges::any_of(conditions, [&](const ExprPtr& condition) {
           const auto values = listed_for(*condition, *used.begin());
           return values && std::ranges::all_of(*values, [&](const auto& value) {
                    return std::ranges::contains(*allowed, value);
                  });
         });
}

}  // namespace pactline::core::ir
