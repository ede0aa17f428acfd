#include "pactline/sql.hpp"

#include <algorithm>

#include "api/errors.hpp"
#include "pactline/core/format.hpp"
#include "pactline/core/text.hpp"

namespace pactline::sql {

/// A definition in a WITH clause. Two uses of one share it.
struct Cte {
  std::string sql;
  bool is_recursive = false;
};

struct Expr::Text {
  std::string sql;
  std::vector<std::shared_ptr<const Cte>> ctes;  // Each comes after those that it reads.
  bool is_atom = true;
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

/// Puts an expression together, and gathers the CTEs of its parts.
class Composer {
 public:
  Composer& operator<<(std::string_view sql) {
    text_.sql += sql;
    return *this;
  }

  /// As it is, with no brackets.
  Composer& add(const Expr& part) {
    for (const auto& cte : part.text().ctes) {
      if (!std::ranges::contains(text_.ctes, cte)) text_.ctes.push_back(cte);
    }
    return *this << part.text().sql;
  }

  Composer& operand(const Expr& part) {
    return part.text().is_atom ? add(part) : (*this << "(").add(part) << ")";
  }

  Composer& list(std::span<const Expr> parts, std::string_view separator = ", ") {
    for (const auto& part : parts) (*this << (&part == parts.data() ? "" : separator)).add(part);
    return *this;
  }

  /// Nothing if it has no parts.
  Composer& clause(std::string_view keyword, std::span<const Expr> parts) {
    return parts.empty() ? *this : (*this << keyword).list(parts);
  }
  Composer& optional_clause(std::string_view keyword, const std::optional<Expr>& part) {
    return part ? (*this << keyword).add(*part) : *this;
  }

  [[nodiscard]] Expr atom() const { return Expr(std::make_shared<const Expr::Text>(text_)); }
  [[nodiscard]] Expr compound() const {
    return Expr(std::make_shared<const Expr::Text>(text_.sql, text_.ctes, false));
  }

 private:
  Expr::Text text_;
};

Expr written(std::string_view sql) { return (Composer() << sql).atom(); }

[[noreturn]] void refuse(const std::string& message, const std::string& hint) {
  core::throw_rendered({{core::code::sql_syntax, message, hint}});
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
    case core::Kind::integer: return "bigint";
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

/// A clause that goes on after a call or a key, and so takes no brackets.
Composer continued(const Expr& start, std::string_view words) {
  return Composer().add(start) << words;
}

Expr and_also(const std::optional<Expr>& earlier, const Expr& condition) {
  return earlier ? *earlier && condition : condition;
}

/// Without its WITH clause.
Expr body_of(const Query::Clauses& query) {
  Composer sql;
  (sql << (query.is_distinct ? "select distinct\n  " : "select\n  ")).list(query.columns, ",\n  ");
  sql.optional_clause("\nfrom ", query.from)
      .optional_clause("\nwhere ", query.where)
      .clause("\ngroup by ", query.group_by)
      .optional_clause("\nhaving ", query.having);
  return sql.clause("\norder by ", query.order_by)
      .optional_clause("\nlimit ", query.limit)
      .optional_clause("\noffset ", query.offset)
      .atom();
}

Expr bracketed(const Query::Clauses& query) {
  return ((Composer() << "(\n").add(body_of(query)) << "\n)").atom();
}

Expr with_cte(std::string_view name, const Expr& body, bool is_recursive) {
  auto ctes = body.text().ctes;
  ctes.push_back(
      std::make_shared<const Cte>(identifier(name) + " as " + body.text().sql, is_recursive));
  return Expr(std::make_shared<const Expr::Text>(identifier(name), std::move(ctes)));
}

std::string edge_text(Edge edge, std::string_view unbounded_side) {
  if (!edge.offset) return fmt("unbounded {}", unbounded_side);
  if (*edge.offset == 0) return "current row";
  return fmt("{} {}", std::abs(*edge.offset), *edge.offset < 0 ? "preceding" : "following");
}

}  // namespace

Expr::Expr(const std::optional<std::string>& value, const core::Type& type)
    : Expr(literal(value, type)) {}
Expr::Expr(std::string_view text) : Expr(std::string(text), core::Kind::string) {}
Expr::Expr(const Query& query) : Expr(bracketed(*query.clauses_)) {}
Expr::Expr(const Expr& other) = default;
Expr& Expr::operator=(const Expr& other) = default;
Expr::~Expr() = default;

Expr Expr::alias(std::string_view name) const {
  return continued(*this, " as " + identifier(name)).compound();
}
Expr Expr::is_null() const { return postfix(*this, " is null"); }
Expr Expr::is_not_null() const { return postfix(*this, " is not null"); }
Expr Expr::is_distinct_from(const Expr& other) const {
  return infix(*this, "is distinct from", other);
}

Expr Expr::in(const std::vector<Expr>& values) const {
  if (values.empty()) return false;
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
    refuse(fmt("`{}` is not an operator", core::printable(symbol)), "docs/functions.md lists them");
  return infix(*this, symbol, other);
}

Expr Expr::cast(const core::Type& type) const {
  return ((Composer() << "cast(").add(*this) << " as " << type_name(type) << ")").atom();
}
Expr Expr::filter(const Expr& condition) const {
  return (continued(*this, " filter (where ").add(condition) << ")").atom();
}

Expr Expr::over(const Window& window) const {
  auto sql = continued(*this, " over (")
                 .clause("partition by ", window.partition_)
                 .clause(" order by ", window.order_);
  return (sql << window.frame_ << ")").atom();
}

Expr Expr::desc() const { return continued(*this, " desc").compound(); }
Expr Expr::nulls_first() const { return continued(*this, " nulls first").compound(); }
Expr Expr::nulls_last() const { return continued(*this, " nulls last").compound(); }
Expr Expr::operator!() const { return (Composer() << "not ").operand(*this).compound(); }
Expr Expr::operator-() const { return (Composer() << "-").operand(*this).compound(); }

Window Window::with_keys(bool sorts, std::initializer_list<Expr> keys) const {
  auto window = *this;
  (sorts ? window.order_ : window.partition_).append_range(keys);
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
    : Source(is_renamed ? rows.alias(name) : rows), rows_(rows), name_(identifier(name)) {}

Expr Relation::operator[](std::string_view column) const {
  return written(name_ + "." + identifier(column));
}
Expr Relation::all() const { return written(name_ + ".*"); }
Relation Relation::alias(std::string_view name) const { return {rows_, name, true}; }

Relation table(std::string_view name) {
  const auto parts = core::map_to_vector(core::split(name, "."), identifier);
  return {written(core::join(parts, ".")), name, parts.size() > 1};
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
  return with([&](Clauses& own) { (sorts ? own.order_by : own.group_by).append_range(keys); });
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
  return {
      with_cte(name, (((Composer() << "(").add(*this) << " union all ").add(step) << ")").atom(),
               true),
      name, false};
}

Relation Query::alias(std::string_view name) const { return {*this, name, true}; }

std::string Query::to_sql() const {
  const auto body = body_of(*clauses_);
  const auto& ctes = body.text().ctes;
  if (ctes.empty()) return body.text().sql;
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
Expr call_with(std::string_view function, std::initializer_list<Expr> arguments) {
  if (!is_word(function))
    refuse(fmt("`{}` cannot be the name of a function", core::printable(function)),
           "docs/functions.md lists them");
  return ((Composer() << function << "(").list(arguments) << ")").atom();
}

Expr count() { return written("count(*)"); }
Expr count_distinct(const Expr& value) {
  return ((Composer() << "count(distinct ").add(value) << ")").atom();
}

Expr string_agg(const Expr& text, const Expr& separator, const Expr& key) {
  return (((Composer() << "string_agg(").list(std::array{text, separator}) << " order by ").add(key)
          << ")")
      .atom();
}

}  // namespace pactline::sql
