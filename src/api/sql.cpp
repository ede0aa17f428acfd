#include "pactline/sql.hpp"

#include <algorithm>

#include "pactline/core/diagnostic.hpp"
#include "pactline/core/format.hpp"
#include "pactline/core/text.hpp"

namespace pactline::sql {

struct Expr::Text {
  enum class Form { atom, call, compound };

  /// A definition in a WITH clause.
  struct Cte {
    std::string name;
    std::string sql;
    bool is_recursive = false;

    bool operator==(const Cte&) const = default;
  };

  std::string sql;
  std::vector<Cte> ctes;  // Each comes after those that it reads.
  core::Names tables;     // That it or its CTEs read.
  Form form = Form::atom;
  std::optional<core::Kind> literal;
  // What follows it in a `select`, and in an `order_by`.
  std::string alias;
  std::string direction;
  std::string nulls;
};

struct Query::Clauses {
  std::vector<Expr> columns;
  bool is_distinct = false;
  std::optional<Expr> from;
  std::optional<Expr> where;
  std::vector<Expr> group_by;
  std::optional<Expr> having;
  std::vector<Expr> order_by;
  std::optional<Expr> limit;
  std::optional<Expr> offset;
};

namespace {

using core::fmt;

using Form = Expr::Text::Form;
using Cte = Expr::Text::Cte;

[[noreturn]] void refuse(const std::string& message, const std::string& hint) {
  core::fail(core::code::sql_syntax, {}, message, hint);
}

template <class Change>
Expr changed(const Expr& expr, const Change& change) {
  auto text = expr.text();
  change(text);
  return Expr(std::make_shared<const Expr::Text>(std::move(text)));
}

template <class Item>
void add_missing(const std::vector<Item>& items, std::vector<Item>& known) {
  for (const auto& item : items) {
    if (!std::ranges::contains(known, item)) known.push_back(item);
  }
}

/// Puts an expression together, and gathers what its parts read.
class Composer {
 public:
  Composer& operator<<(std::string_view sql) {
    text_.sql += sql;
    return *this;
  }

  /// As it is, with no brackets.
  Composer& add(const Expr& part) {
    if (!part.text().direction.empty() || !part.text().nulls.empty())
      refuse(fmt("`{}` has a sort direction, but is not a key of `order_by`", part.text().sql),
             "call `desc`, `nulls_first` and `nulls_last` last, and only on such a key");
    return take(part);
  }

  Composer& operand(const Expr& part) {
    return part.text().form != Form::compound ? add(part) : (*this << "(").add(part) << ")";
  }
  Composer& column(const Expr& part) { return add(part) << part.text().alias; }
  Composer& sort_key(const Expr& key) {
    return take(key) << key.text().direction << key.text().nulls;
  }

  using Adder = Composer& (Composer::*)(const Expr&);

  Composer& list(std::span<const Expr> parts, std::string_view separator = ", ",
                 Adder how = &Composer::add) {
    for (const auto& part : parts) ((*this << (&part == parts.data() ? "" : separator)).*how)(part);
    return *this;
  }

  /// Nothing if it has no parts.
  Composer& clause(std::string_view keyword, std::span<const Expr> parts,
                   Adder how = &Composer::add) {
    return parts.empty() ? *this : (*this << keyword).list(parts, ", ", how);
  }
  Composer& optional_clause(std::string_view keyword, const std::optional<Expr>& part) {
    return part ? (*this << keyword).add(*part) : *this;
  }

  [[nodiscard]] Expr atom() const { return finish(Form::atom); }
  [[nodiscard]] Expr call() const { return finish(Form::call); }
  [[nodiscard]] Expr compound() const { return finish(Form::compound); }

 private:
  Composer& take(const Expr& part) {
    add_missing(part.text().ctes, text_.ctes);
    add_missing(part.text().tables, text_.tables);
    return *this << part.text().sql;
  }

  [[nodiscard]] Expr finish(Form form) const {
    auto text = text_;
    text.form = form;
    return Expr(std::make_shared<const Expr::Text>(std::move(text)));
  }

  Expr::Text text_;
};

Expr written(std::string_view sql) { return (Composer() << sql).atom(); }

/// Whoever writes `"name"` there means the column.
Expr not_a_literal(const Expr& expr, std::string_view place) {
  if (expr.text().literal)
    refuse(fmt("{} in `{}` is a value, and not a column", expr.text().sql, place),
           "name a column of a relation, or use `column`");
  return expr;
}

void require_call(const Expr& expr, std::string_view method) {
  if (expr.text().form != Form::call)
    refuse(fmt("`{}` cannot follow `{}`", method, expr.text().sql),
           "use it on the call of one function");
}

std::string enclosed(std::string_view text, char mark) {
  if (!core::is_text(text))
    refuse(fmt("`{}` is not UTF-8 text, or has a NUL in it", core::printable(text)),
           "convert it to UTF-8");
  return core::enclose(text, mark);
}

std::string identifier(std::string_view name) { return enclosed(name, '"'); }

bool is_word(std::string_view name) {
  const auto is_letter = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c >= 0x80;
  };
  return !name.empty() && !core::is_digit(name.front()) && std::ranges::all_of(name, is_letter) &&
         core::is_text(name);
}

std::string type_name(const core::Type& type) {
  switch (type.kind) {
    case core::Kind::integer: return type.is_narrow() ? "integer" : "bigint";
    case core::Kind::floating: return "double precision";
    case core::Kind::string: return "text";
    case core::Kind::binary: return "bytea";
    case core::Kind::array: return type_name(type.element()) + "[]";
    default: return to_string(type);
  }
}

Expr literal(const std::optional<std::string>& value, const core::Type& type) {
  using core::Kind;
  if (!value) return null().cast(type);
  if (type.kind == Kind::string) return written(enclosed(*value, '\''));
  const bool is_bare = type.kind == Kind::boolean || type.kind == Kind::integer ||
                       (type.kind == Kind::decimal && type.scale > 0);
  if (!is_bare)
    return written(enclosed((type.kind == Kind::binary ? "\\x" : "") + *value, '\'')).cast(type);
  return value->starts_with('-') ? (Composer() << *value).compound() : written(*value);
}

Expr postfix(const Expr& value, std::string_view words) {
  return (Composer().operand(value) << words).compound();
}

Expr infix(const Expr& a, std::string_view words, const Expr& b) {
  return (Composer().operand(a) << " " << words << " ").operand(b).compound();
}

/// A clause that goes on after a call or a table, and so takes no brackets.
Composer continued(const Expr& start, std::string_view words) {
  return Composer().add(start) << words;
}

Expr and_also(const std::optional<Expr>& earlier, const Expr& condition) {
  return earlier ? *earlier && condition : condition;
}

/// Without its WITH clause.
Expr body_of(const Query::Clauses& query) {
  Composer sql;
  (sql << (query.is_distinct ? "select distinct\n  " : "select\n  "))
      .list(query.columns, ",\n  ", &Composer::column);
  sql.optional_clause("\nfrom ", query.from)
      .optional_clause("\nwhere ", query.where)
      .clause("\ngroup by ", query.group_by)
      .optional_clause("\nhaving ", query.having);
  return sql.clause("\norder by ", query.order_by, &Composer::sort_key)
      .optional_clause("\nlimit ", query.limit)
      .optional_clause("\noffset ", query.offset)
      .atom();
}

Expr bracketed(const Query::Clauses& query) {
  return ((Composer() << "(\n").add(body_of(query)) << "\n)").atom();
}

Expr with_cte(std::string_view name, const Expr& body, bool is_recursive) {
  return changed(body, [&](Expr::Text& text) {
    text.ctes.push_back({std::string(name), identifier(name) + " as " + text.sql, is_recursive});
    text.sql = identifier(name);
  });
}

std::string edge_text(Edge edge, std::string_view unbounded_side) {
  if (!edge.offset) return fmt("unbounded {}", unbounded_side);
  if (*edge.offset == 0) return "current row";
  return fmt("{} {}", std::abs(*edge.offset), *edge.offset < 0 ? "preceding" : "following");
}

}  // namespace

Expr::Expr(const std::optional<std::string>& value, const core::Type& type)
    : Expr(changed(literal(value, type), [&](Text& text) { text.literal = type.kind; })) {}
Expr::Expr(std::string_view text) : Expr(std::string(text), core::Kind::string) {}
Expr::Expr(const Query& query) : Expr(bracketed(*query.clauses_)) {}
Expr::Expr(const Expr& other) = default;
Expr& Expr::operator=(const Expr& other) = default;
Expr::~Expr() = default;

Expr Expr::alias(std::string_view name) const {
  return changed(*this, [&](Text& text) { text.alias = " as " + identifier(name); });
}
Expr Expr::is_null() const { return postfix(*this, " is null"); }
Expr Expr::is_not_null() const { return postfix(*this, " is not null"); }
Expr Expr::is_distinct_from(const Expr& other) const {
  return infix(*this, "is distinct from", other);
}

Expr Expr::in(const std::vector<Expr>& values) const {
  if (values.empty()) return is_null() && false;  // It may be an aggregate, or a mistake.
  return ((Composer().operand(*this) << " in (").list(values) << ")").compound();
}

Expr Expr::in(std::initializer_list<Expr> values) const { return in(std::vector(values)); }
Expr Expr::in(const Query& query) const { return infix(*this, "in", query); }

Expr Expr::between(const Expr& least, const Expr& most) const {
  return ((Composer().operand(*this) << " between ").operand(least) << " and ")
      .operand(most)
      .compound();
}

Expr Expr::like(const Expr& pattern) const { return infix(*this, "like", pattern); }
Expr Expr::ilike(const Expr& pattern) const { return infix(*this, "ilike", pattern); }
Expr Expr::append(const Expr& other) const { return infix(*this, "||", other); }

Expr Expr::op(std::string_view symbol, const Expr& other) const {
  const bool is_symbol = !symbol.empty() &&
                         symbol.find_first_not_of("+-*/<>=~!@#%^&|?") == std::string_view::npos &&
                         !symbol.contains("--") && !symbol.contains("/*");
  if (!is_symbol && symbol != "and" && symbol != "or")
    refuse(fmt("`{}` is not an operator", core::printable(symbol)),
           "`pactline help functions` lists them");
  return infix(*this, symbol, other);
}

Expr Expr::cast(const core::Type& type) const {
  return ((Composer() << "cast(").add(*this) << " as " << type_name(type) << ")").atom();
}
Expr Expr::filter(const Expr& condition) const {
  require_call(*this, "filter");
  return (continued(*this, " filter (where ").add(condition) << ")").call();
}

Expr Expr::over(const Window& window) const {
  require_call(*this, "over");
  auto sql = continued(*this, " over (")
                 .clause("partition by ", window.partition_)
                 .clause(" order by ", window.order_, &Composer::sort_key);
  return (sql << window.frame_ << ")").atom();
}

Expr Expr::desc() const {
  return changed(*this, [](Text& text) { text.direction = " desc"; });
}
Expr Expr::nulls_first() const {
  return changed(*this, [](Text& text) { text.nulls = " nulls first"; });
}
Expr Expr::nulls_last() const {
  return changed(*this, [](Text& text) { text.nulls = " nulls last"; });
}
Expr Expr::operator!() const { return (Composer() << "not ").operand(*this).compound(); }
Expr Expr::operator-() const { return (Composer() << "-").operand(*this).compound(); }

Window Window::with_keys(bool sorts, std::initializer_list<Expr> keys) const {
  auto window = *this;
  for (const auto& key : keys)
    (sorts ? window.order_ : window.partition_)
        .push_back(not_a_literal(key, sorts ? "order_by" : "partition_by"));
  return window;
}

Window Window::rows_between(Edge start, Edge end) const {
  auto window = *this;
  window.frame_ =
      fmt(" rows between {} and {}", edge_text(start, "preceding"), edge_text(end, "following"));
  return window;
}

Source Source::join(const Relation& other, const Expr& on) const { return joined("", other, &on); }
Source Source::left_join(const Relation& other, const Expr& on) const {
  return joined("left ", other, &on);
}
Source Source::right_join(const Relation& other, const Expr& on) const {
  return joined("right ", other, &on);
}
Source Source::full_join(const Relation& other, const Expr& on) const {
  return joined("full ", other, &on);
}
Source Source::cross_join(const Relation& other) const { return joined("cross ", other, nullptr); }

Source Source::joined(std::string_view kind, const Relation& other, const Expr* on) const {
  auto sql = continued(from_, fmt("\n{}join ", kind)).add(other.from_);
  if (on != nullptr) (sql << " on ").add(*on);
  return Source(sql.atom());
}

Relation::Relation(const Expr& rows, std::string_view name, bool is_renamed)
    : Source(is_renamed ? continued(rows, " as " + identifier(name)).atom() : rows),
      rows_(rows),
      name_(identifier(name)) {}

Expr Relation::operator[](std::string_view column) const {
  return written(name_ + "." + identifier(column));
}
Expr Relation::all() const { return written(name_ + ".*"); }
Relation Relation::alias(std::string_view name) const { return {rows_, name, true}; }

Relation table(std::string_view name) {
  const auto parts = core::map_to_vector(core::split(name, "."), identifier);
  const auto rows = changed(written(core::join(parts, ".")),
                            [&](Expr::Text& text) { text.tables = {std::string(name)}; });
  return {rows, name, parts.size() > 1};
}

Query::Query(const std::vector<Expr>& columns)
    : clauses_(std::make_shared<const Clauses>(columns)) {}
Query::Query(const Query& other) = default;
Query& Query::operator=(const Query& other) = default;
Query::~Query() = default;

Query Query::from(const Source& source) const {
  return with([&](Clauses& own) { own.from = source.from_; });
}
Query Query::where(const Expr& condition) const {
  return with([&](Clauses& own) { own.where = and_also(own.where, condition); });
}
Query Query::having(const Expr& condition) const {
  return with([&](Clauses& own) { own.having = and_also(own.having, condition); });
}
Query Query::distinct() const {
  return with([](Clauses& own) { own.is_distinct = true; });
}
Query Query::limit(const Expr& count) const {
  return with([&](Clauses& own) { own.limit = count; });
}
Query Query::offset(const Expr& count) const {
  return with([&](Clauses& own) { own.offset = count; });
}

Query Query::with_keys(bool sorts, std::initializer_list<Expr> keys) const {
  return with([&](Clauses& own) {
    for (const auto& key : keys)
      (sorts ? own.order_by : own.group_by)
          .push_back(not_a_literal(key, sorts ? "order_by" : "group_by"));
  });
}

Query Query::with(const std::function<void(Clauses&)>& change) const {
  auto clauses = *clauses_;
  change(clauses);
  auto query = *this;
  query.clauses_ = std::make_shared<const Clauses>(std::move(clauses));
  return query;
}

Query Query::union_all(const Query& other) const { return combined(" union all ", other); }
Query Query::union_distinct(const Query& other) const { return combined(" union ", other); }
Query Query::intersect(const Query& other) const { return combined(" intersect ", other); }
Query Query::except(const Query& other) const { return combined(" except ", other); }

Query Query::combined(std::string_view how, const Query& other) const {
  const auto both = (((Composer() << "(").add(*this) << how).add(other) << ")").atom();
  return select(written("*")).from(Relation(both, "combined", true));
}

Relation Query::cte(std::string_view name) const {
  return {with_cte(name, *this, false), name, false};
}

Relation Query::recursive_cte(std::string_view name, const Query& step) const {
  const auto later = changed(step, [&](Expr::Text& text) { std::erase(text.tables, name); });
  const auto both = (((Composer() << "(").add(*this) << " union all ").add(later) << ")").atom();
  return {with_cte(name, both, true), name, false};
}

Relation Query::alias(std::string_view name) const { return {*this, name, true}; }

std::string Query::to_sql() const {
  const auto body = body_of(*clauses_);
  const auto& ctes = body.text().ctes;
  if (ctes.empty()) return body.text().sql;
  for (const auto& cte : ctes) {
    if (core::has_name(body.text().tables, cte.name))
      refuse(fmt("the CTE `{}` would hide the table of that name", cte.name),
             "give it another name");
  }
  return fmt("with {}{}\n{}", std::ranges::any_of(ctes, &Cte::is_recursive) ? "recursive " : "",
             core::join(core::map_to_vector(ctes, &Cte::sql), ",\n"), body.text().sql);
}

Expr column(std::string_view name) { return written(identifier(name)); }

Expr parameter(std::string_view name) {
  if (!is_word(name))
    refuse(fmt("`{}` cannot be the name of a parameter", core::printable(name)),
           "use letters, digits and `_`");
  return written(fmt(":{}", name));
}

Expr null() { return written("null"); }
Expr exists(const Query& query) { return (Composer() << "exists ").add(query).atom(); }

Case Case::when(const Expr& condition, const Expr& result) const {
  auto longer = *this;
  longer.parts_.push_back(((Composer() << "when ").add(condition) << " then ").add(result).atom());
  return longer;
}

Expr Case::otherwise(const Expr& result) const {
  return (((Composer() << "case ").list(parts_, " ") << " else ").add(result) << " end").atom();
}

// A few are keywords, which quotes would make into other functions.
Expr call_with(std::string_view function, const std::vector<Expr>& arguments) {
  if (!is_word(function))
    refuse(fmt("`{}` cannot be the name of a function", core::printable(function)),
           "`pactline help functions` lists them");
  static const core::Names over_rows{"count", "sum",  "avg",         "min",       "max",
                                     "lag",   "lead", "first_value", "last_value"};
  if (core::has_name(over_rows, function) && !arguments.empty() &&
      arguments.begin()->text().literal == core::Kind::string)
    not_a_literal(*arguments.begin(), function);
  return ((Composer() << function << "(").list(arguments) << ")").call();
}

Expr count() { return (Composer() << "count(*)").call(); }
Expr count_distinct(const Expr& value) {
  return ((Composer() << "count(distinct ").add(not_a_literal(value, "count_distinct")) << ")")
      .call();
}

Expr string_agg(const Expr& text, const Expr& separator, const Expr& key) {
  return (((Composer() << "string_agg(").list(std::array{text, separator}) << " order by ")
              .sort_key(not_a_literal(key, "string_agg"))
          << ")")
      .call();
}

}  // namespace pactline::sql
