#pragma once

#include <map>

#include "project/reading.hpp"
#include "project/standards/dtcs_expression.hpp"

namespace pactline::core {

/// Follows the actions of a DTCS contract, each of which rewrites one of its inputs, and turns each
/// into a CTE. The binder then lowers them to the IR like any other query.
class DtcsActions {
 public:
  void add_input(const std::string& name, const Names& fields, const Span& span);
  void apply(const yaml::Node& action);

  /// The query for an output with these fields, whose lineage names these inputs.
  [[nodiscard]] SourceText query(const std::vector<Reference>& fields,
                                 const std::vector<Reference>& inputs, const Span& span) const;

 private:
  /// A CTE has no order, so the values that a sort went by travel on in hidden columns.
  struct OrderKey {
    std::string column;
    bool is_descending;
    bool has_nulls_first;
  };

  struct Rows {
    std::string name;   // Of the input.
    std::string table;  // That input, or the latest CTE.
    Names fields;
    std::vector<OrderKey> order;
    bool is_absorbed = false;  // By a join or a union into another.
  };

  struct Output {
    std::string name;
    SourceText value;
  };
  using Outputs = std::vector<Output>;

  /// One action, and the rows that it rewrites.
  struct Step {
    std::string id;
    Span span;
    const yaml::Node& parameters;
    Rows& rows;

    /// Throws if it has any other parameter, which might change its meaning.
    void takes(const Names& keys) const;
    [[nodiscard]] const yaml::Node& need(std::string_view key) const;
    /// The first choice is the default.
    [[nodiscard]] std::string choice(std::string_view key, const Names& choices) const;
  };

  // dtcs_actions.cpp
  void change_field(const Step& step, const std::string& function, const Reference& target);
  void project(const Step& step);
  void with_fields(const Step& step);
  void rename_fields(const Step& step);
  void drop_fields(const Step& step);
  void filter(const Step& step);
  void aggregate(const Step& step);
  void sort(const Step& step);
  void limit(const Step& step);
  void distinct(const Step& step);
  void deduplicate(const Step& step);
  void keep_one_of_each(const Step& step, const std::vector<Reference>& keys, bool keeps_last);
  static void require_order(const Step& step);
  /// `argument` is null if it has none.
  static SourceText aggregate_call(const yaml::Node& call, const yaml::Node* argument,
                                   const Rows& rows);

  // dtcs_combining.cpp
  void join(const Step& step);
  static Outputs joined_fields(const Step& step, const Rows& right);
  static SourceText join_condition(const Step& step, const Rows& right, const Outputs& merged,
                                   bool is_cross);
  void unite(const Step& step);
  void intersect(const Step& step) { compare_sets(step, "intersect"); }
  void except(const Step& step) { compare_sets(step, "except"); }
  void compare_sets(const Step& step, const std::string& operation);
  void combine(const Step& step, const Rows& other, const std::string& operation, bool by_name);

  // dtcs_rows.cpp
  [[nodiscard]] std::size_t find_rows(const Reference& wanted) const;
  /// Another input that the step reads.
  Rows absorb(const Step& step, std::string_view key);
  static Output field(const Rows& rows, const std::string& name, const Span& span,
                      const std::string& alias = "");
  static Outputs all_fields(const Rows& rows, const Span& span, const std::string& alias = "");
  static SourceText expression(const yaml::Node& text, const Rows& rows);
  /// A field's name, or a map with `field` or `expr`, and perhaps `as`.
  static Output output(const yaml::Node& item, const Rows& rows);
  /// A value of the file, as a literal.
  static SourceText literal(const yaml::Node& value);
  static SourceText select_list(const Outputs& outputs, const Span& span);
  static std::string order_by(const Rows& rows, bool reversed = false);
  /// The rows become `select outputs from them`, followed by `clauses`. They keep their order.
  void select(const Step& step, const Outputs& outputs, const SourceText& clauses = {},
              const std::string& alias = "");
  std::string hidden_name() { return "_pactline_order_" + std::to_string(++hidden_count_); }
  void define(const Step& step, const SourceText& query, Names fields);

  std::vector<Rows> inputs_;
  Names tables_;
  SqlPieces ctes_;
  int hidden_count_ = 0;
};

}  // namespace pactline::core
