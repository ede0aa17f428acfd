#include "ir/facts.hpp"

#include <algorithm>

#include "base/overloaded.hpp"

namespace pactline::ir {
namespace {

/// The facts about `outputs`, each of which is a copy of the column in `sources`, or of none.
Facts carry(const Facts& facts, const std::vector<const ColumnId*>& sources,
            const Columns& outputs) {
  Facts carried;
  std::map<ColumnId, ColumnId> renamed;
  for (std::size_t at = 0; at < sources.size(); ++at) {
    if (sources[at] == nullptr) continue;
    renamed.emplace(*sources[at], outputs[at].id);
    if (const auto found = facts.origins.find(*sources[at]); found != facts.origins.end()) {
      carried.origins.emplace(outputs[at].id, found->second);
    }
  }
  for (const auto& key : facts.keys) {
    ColumnSet copy;
    for (const auto id : key) {
      if (renamed.contains(id)) copy.insert(renamed.at(id));
    }
    if (copy.size() == key.size()) carried.keys.push_back(copy);
  }
  return carried;
}

std::vector<const ColumnId*> copied_columns(const Exprs& exprs) {
  std::vector<const ColumnId*> sources;
  for (const auto& expr : exprs) sources.push_back(as_column(*expr));
  return sources;
}

class Deriver {
 public:
  explicit Deriver(const DatasetKeys& dataset_keys) : dataset_keys_(dataset_keys) {}

  const Facts& derive(const RelPtr& rel) {
    if (const auto found = known_.find(rel); found != known_.end()) return found->second;
    const auto& columns = rel->columns;
    auto facts = match(
        rel->node, [](const Scan&) { return Facts{}; }, [](const OneRow&) { return Facts{}; },
        [](const UnionAll&) { return Facts{}; },
        [&](const Input& op) { return of_input(op, columns); },
        [&](const Named& op) {
          std::vector<const ColumnId*> sources;
          for (const auto& column : op.query->columns) sources.push_back(&column.id);
          return carry(derive(op.query), sources, columns);
        },
        [&](const Filter& op) { return derive(op.input); },
        [&](const Sort& op) { return derive(op.input); },
        [&](const Limit& op) { return derive(op.input); },
        [&](const Project& op) {
          return carry(derive(op.input), copied_columns(op.exprs), columns);
        },
        [&](const Join& op) { return of_join(op); },
        [&](const Aggregate& op) {
          auto grouped = carry(derive(op.input), copied_columns(op.keys), columns);
          grouped.keys.push_back(ids_of({columns.begin(), columns.begin() + std::ssize(op.keys)}));
          return grouped;
        });
    return known_[rel] = std::move(facts);
  }

 private:
  Facts of_input(const Input& input, const Columns& columns) {
    Facts facts;
    for (std::size_t at = 0; at < columns.size(); ++at)
      facts.origins[columns[at].id] = {input.dataset, at};
    for (const auto& positions : dataset_keys_(input.dataset)) {
      auto& key = facts.keys.emplace_back();
      for (const auto at : positions) key.insert(columns[at].id);
    }
    return facts;
  }

  /// A side's keys survive if none of its rows can be repeated, and no padding is added to it.
  Facts of_join(const Join& join) {
    const auto& left = derive(join.left);
    const auto& right = derive(join.right);
    ColumnSet left_matched;
    ColumnSet right_matched;
    for (const auto& term : conjuncts(join.condition)) {
      const auto equality = as_equality(term, *join.left, *join.right);
      if (!equality) continue;
      if (const auto* id = as_column(*equality->left)) left_matched.insert(*id);
      if (const auto* id = as_column(*equality->right)) right_matched.insert(*id);
    }
    Facts facts{.origins = left.origins};
    facts.origins.insert_range(right.origins);
    if (join.kind != JoinKind::full && right.is_unique(right_matched)) facts.keys = left.keys;
    if (join.kind == JoinKind::inner && left.is_unique(left_matched))
      facts.keys.append_range(right.keys);
    return facts;
  }

  const DatasetKeys& dataset_keys_;
  std::map<RelPtr, Facts> known_;
};

bool reads_only(const ExprPtr& expr, const Rel& rel) {
  const auto used = columns_used(expr);
  return !used.empty() && std::ranges::includes(ids_of(rel.columns), used);
}

}  // namespace

bool Facts::is_unique(const ColumnSet& columns) const {
  return std::ranges::any_of(keys,
                             [&](const auto& key) { return std::ranges::includes(columns, key); });
}

Facts derive_facts(const RelPtr& rel, const DatasetKeys& dataset_keys) {
  return Deriver(dataset_keys).derive(rel);
}

bool is_repeatable(const RelPtr& rel) {
  // A limit may break ties either way, and a sum of floats depends on the order of its terms.
  const auto sums_floats = [](const Expr& expr) {
    return as_call(expr, Fn::sum) != nullptr && expr.type.kind == Kind::floating;
  };
  bool repeatable = true;
  walk(rel, [&](const Rel& part) {
    repeatable &= !std::holds_alternative<Limit>(part.node);
    for (const auto& expr : exprs_of(part)) repeatable &= !contains(expr, sums_floats);
  });
  return repeatable;
}

bool is_row_by_row(const RelPtr& rel) {
  bool row_by_row = true;
  walk(rel, [&](const Rel& part) {
    row_by_row &=
        !std::holds_alternative<Join>(part.node) && !std::holds_alternative<Aggregate>(part.node) &&
        !std::holds_alternative<Sort>(part.node) && !std::holds_alternative<Limit>(part.node);
  });
  return row_by_row;
}

std::optional<Equality> as_equality(const ExprPtr& term, const Rel& left, const Rel& right) {
  const auto* equal = as_call(*term, Fn::equal);
  if (equal == nullptr) return std::nullopt;
  const auto& a = equal->args[0];
  const auto& b = equal->args[1];
  if (reads_only(a, left) && reads_only(b, right)) return Equality{a, b};
  if (reads_only(b, left) && reads_only(a, right)) return Equality{b, a};
  return std::nullopt;
}

}  // namespace pactline::ir
