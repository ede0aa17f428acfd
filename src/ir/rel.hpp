#pragma once

#include <compare>

#include "ir/expr.hpp"

namespace pactline::ir {

struct Rel;
using RelPtr = std::shared_ptr<const Rel>;

/// A user's table, or one of a run's staging tables, whose name is settled when the run starts.
struct TableId {
  std::string schema;
  std::string name;
  int stage = 0;  // From 1 for a staging table.

  auto operator<=>(const TableId&) const = default;
};

/// What a scan takes from a stored column.
enum class Access {
  value,     // Meaningful only where the column conforms.
  conforms,  // Whether it is null or holds a value of the type.
  is_null,
  text,  // Whatever it holds, for a message.
};

struct StoredField {
  std::string name;
  Type type;
  Access access = Access::value;
};

struct Scan {
  TableId table;
  std::string alias;
  std::vector<StoredField> fields;  // One for each of the relation's columns.
};

/// The checked rows of a dataset of the pipeline. Planning replaces it with a Scan or a Named.
struct Input {
  std::size_t dataset;
  std::string alias;
};

/// A use of a CTE or of a fused step. The relation's columns stand for the query's, in order.
struct Named {
  std::string name;
  std::string alias;
  RelPtr query;
};

/// One row with no columns.
struct OneRow {};

struct Filter {
  RelPtr input;
  ExprPtr condition;
};

/// One expression for each of the relation's columns. It keeps its input's order.
struct Project {
  RelPtr input;
  Exprs exprs;
};

enum class JoinKind { inner, left, full };

struct Join {
  JoinKind kind;
  RelPtr left;
  RelPtr right;
  ExprPtr condition;
};

/// The relation's columns are the keys, then the aggregates. With no keys it has one row.
struct Aggregate {
  RelPtr input;
  Exprs keys;
  Exprs aggregates;
};

struct SortKey {
  ExprPtr expr;
  bool descending = false;
  bool nulls_first = false;
};

struct Sort {
  RelPtr input;
  std::vector<SortKey> keys;
};

struct Limit {
  RelPtr input;
  ExprPtr count;  // Null for no limit.
  ExprPtr offset;
};

/// Each input has the relation's types, in order.
struct UnionAll {
  std::vector<RelPtr> inputs;
};

struct Rel {
  using Node = std::variant<Scan, Input, Named, OneRow, Filter, Project, Join, Aggregate, Sort,
                            Limit, UnionAll>;
  Node node;
  Columns columns;
};

struct NamedExpr {
  std::string name;
  ExprPtr expr;
};
using NamedExprs = std::vector<NamedExpr>;

RelPtr make_rel(Rel::Node node, Columns columns);
RelPtr scan(TableId table, std::string alias, Columns columns);
RelPtr named(std::string name, std::string alias, const RelPtr& query);
RelPtr filter(const RelPtr& input, ExprPtr condition);
RelPtr project(RelPtr input, const NamedExprs& outputs);
/// `condition` reads the inputs' columns. In the result, a padded side's are nullable.
RelPtr join(JoinKind kind, const RelPtr& left, const RelPtr& right, ExprPtr condition);
RelPtr aggregate(RelPtr input, const NamedExprs& keys, const NamedExprs& aggregates);
RelPtr distinct(const RelPtr& input);
RelPtr sort(const RelPtr& input, std::vector<SortKey> keys);
RelPtr limit(const RelPtr& input, ExprPtr count, ExprPtr offset = nullptr);
/// Casts the inputs' columns to common types. They take their names from the first.
RelPtr union_all(std::vector<RelPtr> inputs, const Span& span = {});

/// A reference to each column, under its name.
NamedExprs refs(const Columns& columns);

/// The relations directly under this one, and the expressions in it.
std::vector<RelPtr> inputs_of(const Rel& rel);
Exprs exprs_of(const Rel& rel);
/// Calls `visit` once for each relation in the tree, however often it is shared.
void walk(const RelPtr& root, const std::function<void(const Rel&)>& visit);
/// Rebuilds the tree from the leaves up. What was shared stays shared.
RelPtr rewrite(const RelPtr& root, const std::function<RelPtr(const RelPtr&)>& change);

}  // namespace pactline::ir
