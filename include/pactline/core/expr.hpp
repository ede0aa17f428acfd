#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "pactline/core/function.hpp"
#include "pactline/core/source.hpp"
#include "pactline/core/value.hpp"

namespace pactline::core::ir {

/// Tells columns apart where names cannot. It never shows in output.
enum class ColumnId : std::uint64_t {};

/// One column of a relation.
struct Column {
  ColumnId id{};
  std::string name;
  Type type;
  bool nullable = true;
};
using Columns = std::vector<Column>;

/// With an id that no other has.
Column new_column(std::string name, Type type, bool nullable);
/// From fields to columns, and back.
Columns new_columns(const Fields& fields);
Fields fields_of(const Columns& columns);

/// A query. An engine has no need to look into one.
struct Rel;
using RelPtr = std::shared_ptr<const Rel>;

struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;
using Exprs = std::vector<ExprPtr>;

/// The value of a column in the current row.
struct ColumnRef {
  ColumnId id;
};

/// A value that was written in the query.
struct Literal {
  Value value;
};

/// Reaches the engine apart from the SQL. It needs a value only by the time of a run.
struct Parameter {
  std::string name;
  std::optional<Value> value;
};

/// One key of an ORDER BY.
struct SortKey {
  ExprPtr expr;
  bool descending = false;
  bool nulls_first = false;
};

/// Which rows of its partition a window function sees.
struct Frame {
  enum class Unit { rows, range, groups };
  enum class Edge { unbounded_preceding, preceding, current_row, following, unbounded_following };
  enum class Exclusion { none, current_row, group, ties };

  Unit unit = Unit::range;
  Edge start = Edge::unbounded_preceding;
  Edge end = Edge::current_row;
  Exclusion exclusion = Exclusion::none;

  bool operator==(const Frame&) const = default;
};

/// What follows OVER.
struct Window {
  Exprs partition;
  std::vector<SortKey> order;
  Frame frame;
  ExprPtr start_offset;  // For an edge that is `preceding` or `following`.
  ExprPtr end_offset;
};

/// The arguments already have the types that the function takes: casts are explicit.
struct Call {
  Fn function;
  Exprs args;
  // For aggregates and window functions.
  bool distinct = false;
  ExprPtr filter;
  std::vector<SortKey> order;
  std::optional<Window> window;
};

/// A query inside an expression. What it needs from the row comes in as arguments, so a pass over
/// expressions has no need to look into it.
struct Subquery {
  enum class Use { value, exists, contains };

  Use use;
  RelPtr query;                      // Of one column, unless the use is `exists`.
  std::vector<ColumnId> parameters;  // How the query names the arguments.
  Exprs arguments;
  ExprPtr sought;        // For `contains`.
  std::string function;  // That it stands for, if any. Its arguments then decide its value.
};

/// `WHEN condition THEN result`
struct Branch {
  ExprPtr condition;
  ExprPtr result;
};

/// The result of the first branch whose condition is true.
struct Case {
  std::vector<Branch> branches;
  ExprPtr otherwise;  // Never null.
};

/// An expression whose types have been checked. It never changes.
struct Expr {
  using Node = std::variant<ColumnRef, Literal, Parameter, Call, Case, Subquery>;

  Node node;
  Type type;
  bool nullable = true;  // False is a proof.
  Span span;
  std::size_t size = 1;     // Nodes, with a shared one counted each time.
  bool is_written = false;  // In the query, and not only by the binder.
};

/// Such as a check, with its name.
struct NamedExpr {
  std::string name;
  ExprPtr expr;
};
using NamedExprs = std::vector<NamedExpr>;

/// It works out `size`.
ExprPtr make_expr(Expr::Node node, Type type, bool nullable, Span span);

/// The expressions directly inside one.
Exprs children(const Expr& expr);
/// The same expression over other children, which have the old ones' types. It turns nullable if
/// one of them does.
ExprPtr map_children(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& change);
/// Whether `test` holds for the expression or anything in it.
bool contains(const ExprPtr& expr, const std::function<bool(const Expr&)>& test);

/// At any depth.
bool has_subquery(const ExprPtr& expr);

using ColumnSet = std::set<ColumnId>;
/// Those that an expression reads.
ColumnSet columns_used(const ExprPtr& expr);
/// The id of each.
ColumnSet ids_of(const Columns& columns);
/// The same expression, with others in the place of some columns.
ExprPtr substitute(const ExprPtr& expr, const std::map<ColumnId, ExprPtr>& replacements);

/// Whether two expressions are the same but for where they were written.
bool same(const Expr& a, const Expr& b);

/// Each gives null unless the expression is of that shape.
const Call* as_call(const Expr& expr, Fn function);
const Value* as_literal(const Expr& expr);
const ColumnId* as_column(const Expr& expr);

/// The terms of an AND, or else the expression alone. Nothing for null.
Exprs conjuncts(const ExprPtr& expr);

}  // namespace pactline::core::ir
