#include "ir/facts.hpp"

#include <algorithm>

#include "base/overloaded.hpp"
#include "ir/catalog.hpp"

namespace pactline::core::ir {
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

constexpr std::size_t most_keys = 32;

/// Those of the expressions that are columns.
ColumnSet plain_columns(const Exprs& exprs) {
  ColumnSet ids;
  for (const auto* id : copied_columns(exprs)) {
    if (id != nullptr) ids.insert(*id);
  }
  return ids;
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
        [](const Expand&) { return Facts{}; }, [](const Recursive&) { return Facts{}; },
        [](const LastRound&) { return Facts{}; }, [&](const Filter& op) { return of_filter(op); },
        [&](const Windowed& op) { return of_windowed(op, columns); },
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

  /// A column that is held to one value adds nothing to a key.
  Facts of_filter(const Filter& filter) {
    auto facts = derive(filter.input);
    for (const auto& term : conjuncts(filter.condition)) {
      const auto* equal = as_call(*term, Fn::equal);
      const auto* id = equal != nullptr && as_literal(*equal->args[1]) != nullptr
                           ? as_column(*equal->args[0])
                           : nullptr;
      if (id == nullptr) continue;
      // The wider key stays first, since a table that is appended to will need it.
      for (auto key : std::vector(facts.keys)) {
        if (key.erase(*id) > 0 && facts.keys.size() < most_keys) facts.keys.push_back(key);
      }
    }
    return facts;
  }

  /// A row's number tells it from the others of its partition.
  Facts of_windowed(const Windowed& windowed, const Columns& columns) {
    auto facts = derive(windowed.input);
    for (std::size_t at = 0; at < windowed.calls.size(); ++at) {
      const auto* numbering = as_call(*windowed.calls[at], Fn::row_number);
      if (numbering == nullptr) continue;
      auto key = plain_columns(numbering->window->partition);
      if (key.size() != numbering->window->partition.size()) continue;
      key.insert(columns[windowed.input->columns.size() + at].id);
      facts.keys.push_back(key);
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
    if (join.kind == JoinKind::inner && !is_lateral(join) && left.is_unique(left_matched))
      facts.keys.append_range(right.keys);
    return facts;
  }

  const DatasetKeys& dataset_keys_;
  std::map<RelPtr, Facts> known_;
};

/// The order of the terms changes the last digits.
bool sums_floats(const Expr& expr) {
  const auto* call = std::get_if<Call>(&expr.node);
  if (call == nullptr || expr.type.kind != Kind::floating) return false;
  return catalog().at(call->function).role == Role::aggregate && call->function != Fn::min &&
         call->function != Fn::max;
}

bool depends_on_ties(const Call& call) {
  switch (call.function) {
    case Fn::rank:
    case Fn::dense_rank:
    case Fn::percent_rank:
    case Fn::cume_dist: return false;
    case Fn::string_agg:
    case Fn::array_agg: return true;
    default:
      return catalog().at(call.function).role == Role::window ||
             call.window->frame.unit == Frame::Unit::rows;
  }
}

/// Whether the result depends on the order of rows that the query leaves unordered.
bool breaks_ties(const Rel& rel, Deriver& deriver) {
  const auto is_total = [&](const RelPtr& rows, Exprs exprs, const std::vector<SortKey>& order) {
    exprs.append_range(map_to_vector(order, &SortKey::expr));
    return deriver.derive(rows).is_unique(plain_columns(exprs));
  };
  if (const auto* limit = std::get_if<Limit>(&rel.node)) {
    const auto* sort = std::get_if<Sort>(&limit->input->node);
    return sort == nullptr || !is_total(sort->input, {}, sort->keys);
  }
  const auto* windowed = std::get_if<Windowed>(&rel.node);
  return windowed != nullptr && std::ranges::any_of(windowed->calls, [&](const ExprPtr& expr) {
           const auto& call = std::get<Call>(expr->node);
           return depends_on_ties(call) &&
                  !is_total(windowed->input, call.window->partition, call.window->order);
         });
}

}  // namespace

bool Facts::is_unique(const ColumnSet& columns) const {
  return std::ranges::any_of(keys,
                             [&](const auto& key) { return std::ranges::includes(columns, key); });
}

Facts derive_facts(const RelPtr& rel, const DatasetKeys& dataset_keys) {
  return Deriver(dataset_keys).derive(rel);
}

bool is_repeatable(const RelPtr& rel, const DatasetKeys& dataset_keys) {
  Deriver deriver(dataset_keys);
  bool repeatable = true;
  walk(rel, [&](const Rel& part) {
    repeatable &= !breaks_ties(part, deriver);
    for (const auto& expr : exprs_of(part)) repeatable &= !contains(expr, sums_floats);
  });
  return repeatable;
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

}  // namespace pactline::core::ir
