#pragma once

#include "plan/plan.hpp"

namespace pactline {

/// The queries behind a Check. They are IR, so they are written once for all engines.
class CheckQueries {
 public:
  explicit CheckQueries(const Check& check);

  /// The rules that the queries cover.
  [[nodiscard]] const std::vector<Rule>& rules() const { return rules_; }

  /// One scan, and one row: the number of rows, and whether they all pass.
  [[nodiscard]] ir::RelPtr verdict() const;

  // The rest run only after a failure.

  /// One row: the number of rows that break any rule.
  [[nodiscard]] ir::RelPtr count_invalid() const;
  /// One row: for each of `count` rules from `first`, the number of rows that break it.
  [[nodiscard]] ir::RelPtr count_by_rule(std::size_t first, std::size_t count) const;
  /// A few rows that break a rule: their line or null, and then the text of the `columns`.
  [[nodiscard]] ir::RelPtr samples(std::size_t rule, const std::vector<std::size_t>& columns) const;
  /// How `samples` names a row that has no line: by its key, or else by its first columns.
  [[nodiscard]] const std::vector<std::size_t>& identity() const { return identity_; }

 private:
  struct Column {
    ir::ExprPtr value;     // May fail to compute unless it conforms.
    ir::ExprPtr conforms;  // Null if it always does.
    ir::ExprPtr shown;     // Whatever is there.
    ir::ExprPtr is_null;
  };
  /// The rows, with a condition for each rule that is true where it is broken.
  struct Flagged {
    ir::RelPtr rows;
    ir::Exprs broken;
  };

  void open_stored(const Check& check);
  void select(const ir::ExprPtr& selection);
  [[nodiscard]] ir::ExprPtr over_values(const ir::ExprPtr& condition) const;
  void open_computed(const Check& check);
  [[nodiscard]] ir::ExprPtr breaks(const Rule& rule) const;
  [[nodiscard]] ir::ExprPtr safe_value(std::size_t column) const;
  [[nodiscard]] ir::ExprPtr breaks_any_row_rule(bool with_checks) const;
  [[nodiscard]] Flagged flag() const;

  std::vector<Rule> rules_;
  ir::Columns row_;
  ir::RelPtr rows_;
  std::vector<Column> columns_;
  ir::ExprPtr line_;
  std::vector<std::size_t> identity_;
  bool computes_all_;
};

/// The query with the contract's types. It rounds or fails unless the rules of type hold.
ir::RelPtr narrow(const ir::RelPtr& query, const BoundContract& contract);

/// Marks the rules of these kinds as enforced in some other way.
BoundContract without(BoundContract contract, std::initializer_list<Rule::Kind> kinds);

/// The same for all but the rules that the dialect can check, or all but those that it cannot.
BoundContract supported_by(BoundContract contract, const sql::Dialect& dialect, bool supported);

}  // namespace pactline
