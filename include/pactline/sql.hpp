#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pactline/detail/row_type.hpp"

/// The query builder. Its queries go through the same binder as SQL text, which judges their types.
/// A call that could only be a slip, such as a value in the place of a key, throws Error at once.
namespace pactline::sql {

class Query;
class Relation;
class Window;

/// A value, or a condition.
class Expr {
 public:
  struct Text;

  /// A literal, of any type that a column can have. It stays a value, whatever its text holds.
  template <class T>
    requires(!std::is_pointer_v<T> && !std::is_array_v<T> && !std::same_as<T, std::string_view> &&
             !std::same_as<T, Query>)
  Expr(const T& value) : Expr(detail::value_text(value), detail::Codec<T>::type) {}
  Expr(const char* text) : Expr(std::string_view(text)) {}
  Expr(std::string_view text);
  /// A query of one column and at most one row.
  Expr(const Query& query);
  /// A literal from its text, as `show` prints it. Nothing stands for null.
  Expr(const std::optional<std::string>& value, const core::Type& type);
  explicit Expr(std::shared_ptr<const Text> text) : text_(std::move(text)) {}
  Expr(const Expr& other);
  Expr& operator=(const Expr& other);
  ~Expr();

  /// Names a column of `select`. Elsewhere the name has no effect.
  [[nodiscard]] Expr alias(std::string_view name) const;

  /// IS NULL and IS NOT NULL, which are never null themselves.
  [[nodiscard]] Expr is_null() const;
  [[nodiscard]] Expr is_not_null() const;
  /// Like `!=`, but null is a value.
  [[nodiscard]] Expr is_distinct_from(const Expr& other) const;
  /// An empty list holds nothing.
  [[nodiscard]] Expr in(const std::vector<Expr>& values) const;
  [[nodiscard]] Expr in(std::initializer_list<Expr> values) const;
  [[nodiscard]] Expr in(const Query& query) const;
  /// With both ends.
  [[nodiscard]] Expr between(const Expr& least, const Expr& most) const;
  /// LIKE, and the same without regard to case.
  [[nodiscard]] Expr like(const Expr& pattern) const;
  [[nodiscard]] Expr ilike(const Expr& pattern) const;
  /// SQL's `||`, which gives null if either is.
  [[nodiscard]] Expr append(const Expr& other) const;
  /// Any other of portable SQL's operators, such as `~` or `->>`. Throws Error if it is not one.
  [[nodiscard]] Expr op(std::string_view symbol, const Expr& other) const;

  /// To the type of column that `T` is, which for any integer has 64 bits.
  template <class T>
  [[nodiscard]] Expr cast() const {
    return cast(detail::Codec<T>::type);
  }
  [[nodiscard]] Expr cast(const core::Type& type) const;

  /// For a call of an aggregate: only the rows for which this holds.
  [[nodiscard]] Expr filter(const Expr& condition) const;
  /// For a call of an aggregate or of a window function.
  [[nodiscard]] Expr over(const Window& window) const;

  // For `order_by`. Nulls come last, or under `desc` first.
  [[nodiscard]] Expr desc() const;
  [[nodiscard]] Expr nulls_first() const;
  [[nodiscard]] Expr nulls_last() const;

  [[nodiscard]] const Text& text() const { return *text_; }

  // SQL's operators, with its nulls and its integer division.
  friend Expr operator==(const Expr& a, const Expr& b) { return a.op("=", b); }
  friend Expr operator!=(const Expr& a, const Expr& b) { return a.op("<>", b); }
  friend Expr operator<(const Expr& a, const Expr& b) { return a.op("<", b); }
  friend Expr operator<=(const Expr& a, const Expr& b) { return a.op("<=", b); }
  friend Expr operator>(const Expr& a, const Expr& b) { return a.op(">", b); }
  friend Expr operator>=(const Expr& a, const Expr& b) { return a.op(">=", b); }
  friend Expr operator+(const Expr& a, const Expr& b) { return a.op("+", b); }
  friend Expr operator-(const Expr& a, const Expr& b) { return a.op("-", b); }
  friend Expr operator*(const Expr& a, const Expr& b) { return a.op("*", b); }
  friend Expr operator/(const Expr& a, const Expr& b) { return a.op("/", b); }
  friend Expr operator%(const Expr& a, const Expr& b) { return a.op("%", b); }
  friend Expr operator&&(const Expr& a, const Expr& b) { return a.op("and", b); }
  friend Expr operator||(const Expr& a, const Expr& b) { return a.op("or", b); }
  Expr operator!() const;
  Expr operator-() const;

 private:
  std::shared_ptr<const Text> text_;
};

/// One edge of a window's frame, in rows.
struct Edge {
  std::optional<std::int64_t> offset;  // Negative before the current row. Nothing for no bound.
};

/// UNBOUNDED PRECEDING as a start, and UNBOUNDED FOLLOWING as an end.
inline constexpr Edge unbounded{};
inline constexpr Edge current_row{0};
constexpr Edge preceding(std::int64_t rows) { return {-rows}; }
constexpr Edge following(std::int64_t rows) { return {rows}; }

/// What follows OVER. By default, all the rows.
class Window {
 public:
  template <class... Keys>
  [[nodiscard]] Window partition_by(const Keys&... keys) const {
    return with_keys(false, {Expr(keys)...});
  }
  template <class... Keys>
  [[nodiscard]] Window order_by(const Keys&... keys) const {
    return with_keys(true, {Expr(keys)...});
  }
  /// Without it, the frame is SQL's default one.
  [[nodiscard]] Window rows_between(Edge start, Edge end) const;

 private:
  friend class Expr;
  [[nodiscard]] Window with_keys(bool sorts, std::initializer_list<Expr> keys) const;

  std::vector<Expr> partition_;
  std::vector<Expr> order_;
  std::string frame_;
};

/// What FROM reads: a relation, or a join of several.
class Source {
 public:
  /// An inner join, and SQL's other four.
  [[nodiscard]] Source join(const Relation& other, const Expr& on) const;
  [[nodiscard]] Source left_join(const Relation& other, const Expr& on) const;
  [[nodiscard]] Source right_join(const Relation& other, const Expr& on) const;
  [[nodiscard]] Source full_join(const Relation& other, const Expr& on) const;
  [[nodiscard]] Source cross_join(const Relation& other) const;

 protected:
  explicit Source(const Expr& from) : from_(from) {}

 private:
  friend class Query;
  friend class Relation;
  [[nodiscard]] Source joined(std::string_view kind, const Relation& other, const Expr* on) const;

  Expr from_;
};

/// An input, a node, a CTE or a subquery, under a name.
class Relation : public Source {
 public:
  /// One of its columns. `validate` finds one that it does not have.
  [[nodiscard]] Expr operator[](std::string_view column) const;
  /// All of them, for `select`.
  [[nodiscard]] Expr all() const;
  /// The same under another name, as a join with itself needs.
  [[nodiscard]] Relation alias(std::string_view name) const;

 private:
  friend class Query;
  friend Relation table(std::string_view name);
  Relation(const Expr& rows, std::string_view name, bool is_renamed);

  Expr rows_;
  std::string name_;
};

/// An input of the transformation, or in an inline step a node or `node.output`.
Relation table(std::string_view name);

/// The name of a member of `Row`. Any other does not compile.
template <class Row>
struct ColumnName {
  consteval ColumnName(const char* literal) : name(literal) {
    for (const auto& column : detail::columns_of<Row>) {
      if (column.name == name) return;
    }
    the_contract_has_no_such_column();
  }
  template <class T>
  ColumnName(T Row::* member) : name(detail::member_names<Row>[detail::position_of(member)]) {}

  static void the_contract_has_no_such_column() {}

  std::string_view name;
};

/// A relation whose columns the compiler knows: `orders["status"]`, or `orders[&Order::status]`.
template <class Row>
class RelationRef : public Relation {
 public:
  explicit RelationRef(const Relation& rows) : Relation(rows) {}

  [[nodiscard]] Expr operator[](ColumnName<Row> column) const {
    return Relation::operator[](column.name);
  }
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): it keeps the contract.
  [[nodiscard]] RelationRef alias(std::string_view name) const {
    return RelationRef(Relation::alias(name));
  }
};

/// A SELECT. Each call gives a new query, and clauses may come in any order. It becomes portable
/// SQL, and means just what that does.
class Query {
 public:
  struct Clauses;

  explicit Query(const std::vector<Expr>& columns);
  Query(const Query& other);
  Query& operator=(const Query& other);
  ~Query();

  /// A second one takes the place of the first.
  [[nodiscard]] Query from(const Source& source) const;
  /// A second one must hold too.
  [[nodiscard]] Query where(const Expr& condition) const;
  [[nodiscard]] Query having(const Expr& condition) const;
  /// Keys come after any earlier ones.
  template <class... Keys>
  [[nodiscard]] Query group_by(const Keys&... keys) const {
    return with_keys(false, {Expr(keys)...});
  }
  template <class... Keys>
  [[nodiscard]] Query order_by(const Keys&... keys) const {
    return with_keys(true, {Expr(keys)...});
  }
  /// Each row once.
  [[nodiscard]] Query distinct() const;
  /// A count is a whole number, or a parameter.
  [[nodiscard]] Query limit(const Expr& count) const;
  [[nodiscard]] Query offset(const Expr& count) const;

  // The result has this query's columns, which `column` names.
  [[nodiscard]] Query union_all(const Query& other) const;
  [[nodiscard]] Query union_distinct(const Query& other) const;
  [[nodiscard]] Query intersect(const Query& other) const;
  [[nodiscard]] Query except(const Query& other) const;

  /// The outermost query gets it in its WITH clause. So it cannot read a row of an outer query,
  /// nor have the name of a table that is read.
  [[nodiscard]] Relation cte(std::string_view name) const;
  /// These rows, and then those of `step` for as long as it gives any. In `step`, `table(name)` is
  /// the rows of the round before.
  [[nodiscard]] Relation recursive_cte(std::string_view name, const Query& step) const;
  /// A subquery in FROM.
  [[nodiscard]] Relation alias(std::string_view name) const;

  /// Its portable SQL.
  [[nodiscard]] std::string to_sql() const;

 private:
  friend class Expr;
  [[nodiscard]] Query with_keys(bool sorts, std::initializer_list<Expr> keys) const;
  [[nodiscard]] Query with(const std::function<void(Clauses&)>& change) const;
  [[nodiscard]] Query combined(std::string_view how, const Query& other) const;

  std::shared_ptr<const Clauses> clauses_;
};

/// Starts a query. A column that is computed needs an `alias`.
template <class... Columns>
Query select(const Columns&... columns) {
  return Query({Expr(columns)...});
}

/// A column that only one relation has, or that `select` has named.
Expr column(std::string_view name);
/// `:name`, which reaches the database apart from the SQL.
Expr parameter(std::string_view name);
/// A null of whatever type it meets.
Expr null();
/// Whether the query has a row.
Expr exists(const Query& query);

/// CASE: `when(a > 0, "some").when(a == 0, "none").otherwise("owed")`.
class Case {
 public:
  /// One more branch, after the others.
  [[nodiscard]] Case when(const Expr& condition, const Expr& result) const;
  /// Ends the CASE.
  [[nodiscard]] Expr otherwise(const Expr& result) const;

 private:
  std::vector<Expr> parts_;
};

inline Case when(const Expr& condition, const Expr& result) {
  return Case().when(condition, result);
}

/// `call`, for a list.
Expr call_with(std::string_view function, const std::vector<Expr>& arguments);

/// Any function of docs/reference/functions.md.
template <class... Arguments>
Expr call(std::string_view function, const Arguments&... arguments) {
  return call_with(function, {Expr(arguments)...});
}

// Some of them by name.

/// The number of rows.
Expr count();
inline Expr count(const Expr& value) { return call("count", value); }
Expr count_distinct(const Expr& value);
inline Expr sum(const Expr& value) { return call("sum", value); }
inline Expr avg(const Expr& value) { return call("avg", value); }
inline Expr min(const Expr& value) { return call("min", value); }
inline Expr max(const Expr& value) { return call("max", value); }
/// The texts in the order of `key`, with `separator` between them.
Expr string_agg(const Expr& text, const Expr& separator, const Expr& key);
inline Expr lower(const Expr& text) { return call("lower", text); }
inline Expr upper(const Expr& text) { return call("upper", text); }
inline Expr trim(const Expr& text) { return call("trim", text); }
inline Expr length(const Expr& text) { return call("length", text); }
inline Expr round(const Expr& number, const Expr& places) { return call("round", number, places); }
inline Expr nullif(const Expr& value, const Expr& other) { return call("nullif", value, other); }
inline Expr now() { return call("now"); }
inline Expr row_number() { return call("row_number"); }
inline Expr rank() { return call("rank"); }
inline Expr dense_rank() { return call("dense_rank"); }
inline Expr lag(const Expr& value) { return call("lag", value); }
inline Expr lead(const Expr& value) { return call("lead", value); }

/// The first that is not null.
template <class... Values>
Expr coalesce(const Values&... values) {
  return call("coalesce", values...);
}

/// It passes over nulls. `Expr::append` does not.
template <class... Texts>
Expr concat(const Texts&... texts) {
  return call("concat", texts...);
}

}  // namespace pactline::sql
