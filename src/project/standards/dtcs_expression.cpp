#include "project/standards/dtcs_expression.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "pactline/core/diagnostic.hpp"
#include "pactline/core/format.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core {
namespace {

constexpr int deepest = 100;

/// By a function's name and its number of arguments. Positions in DTCS start at 0, and its trims
/// take all of Unicode's white space.
const std::map<std::pair<std::string, std::size_t>, std::string>& fixed_functions() {
  static const std::string spaces =
      R"(\t\n\u000B\f\r \u0085\u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u2028\u2029\u202F\u205F\u3000)";
  static const std::map<std::pair<std::string, std::size_t>, std::string> functions{
      {{"lower", 1}, "lower($1)"},
      {{"upper", 1}, "upper($1)"},
      {{"capitalize", 1}, "(upper(left($1, 1)) || lower(substr($1, 2)))"},
      {{"length", 1}, "length($1)"},
      {{"substr", 2}, "substr($1, $2 + 1)"},
      {{"substr", 3}, "substr($1, $2 + 1, $3)"},
      {{"replace", 3}, "replace($1, $2, $3)"},
      {{"contains", 2}, "(strpos($1, $2) > 0)"},
      {{"position", 2}, "(strpos($1, $2) - 1)"},
      {{"starts_with", 2}, "starts_with($1, $2)"},
      {{"ends_with", 2}, "(right($1, length($2)) = $2)"},
      {{"trim", 1}, fmt("btrim($1, E'{}')", spaces)},
      {{"ltrim", 1}, fmt("ltrim($1, E'{}')", spaces)},
      {{"rtrim", 1}, fmt("rtrim($1, E'{}')", spaces)},
      {{"normalize_whitespace", 1}, fmt("btrim(regexp_replace($1, E'[{}]+', ' ', 'g'))", spaces)},
      {{"repeat", 2}, "repeat($1, $2)"},
      {{"reverse", 1}, "reverse($1)"},
      {{"regex_contains", 2}, "($1 ~ $2)"},
      {{"if_null", 2}, "coalesce($1, $2)"},
      {{"null_if", 2}, "nullif($1, $2)"},
      {{"is_null", 1}, "($1 is null)"},
      {{"is_missing", 1}, "false"},
      {{"is_invalid", 1}, "false"},
      {{"between", 3},
       "(case when $2 is not null and $3 is not null then $1 between $2 and $3 end)"},
      {{"abs", 1}, "abs($1)"},
      {{"round", 1}, "round($1)"},
      {{"round", 2}, "round($1, $2)"},
      {{"floor", 1}, "floor($1)"},
      {{"ceil", 1}, "ceil($1)"},
      {{"power", 2}, "power($1, $2)"},
      {{"sqrt", 1}, "sqrt($1)"},
      {{"to_string", 1}, "cast($1 as text)"},
      // By way of text, since a fraction must fail and not be rounded.
      {{"to_integer", 1},
       R"(cast(regexp_replace(cast(trim_scale($1) as text), '\.0*$', '') as bigint))"},
      {{"to_decimal", 1}, "cast($1 as decimal)"},
      {{"current_date", 0}, "current_date"},
      {{"current_timestamp", 0}, "now()"},
      // By way of days since some date, which only dates have.
      {{"date_add", 2}, "(date '1970-01-01' + ($1 - date '1970-01-01' + 0 + $2))"},
      {{"date_diff", 2}, "(($1 - date '1970-01-01' + 0) - ($2 - date '1970-01-01'))"},
      {{"date_trunc", 2}, "date_trunc($2, $1)"}};
  return functions;
}

SourceText case_sql(const SqlPieces& arguments, const Span& span) {
  SqlPieces parts;
  for (std::size_t at = 0; at + 1 < arguments.size(); at += 2)
    parts.push_back(compose_sql("when $1 then $2", {arguments[at], arguments[at + 1]}, span));
  if (arguments.size() % 2 == 1) parts.push_back(compose_sql("else $1", {arguments.back()}, span));
  return compose_sql("(case $1 end)", {join_sql(parts, " ", span)}, span);
}

std::optional<SourceText> variadic_sql(const std::string& name, const SqlPieces& arguments,
                                       const Span& span) {
  const auto joined = [&](std::string_view separator) {
    return join_sql(arguments, separator, span);
  };
  if (name == "case_when") return case_sql(arguments, span);
  if (name == "concat") return compose_sql("($1)", {joined(" || ")}, span);
  if (name == "coalesce" || name == "concat_ws")
    return compose_sql(name + "($1)", {joined(", ")}, span);
  if (name == "list") return compose_sql("array[$1]", {joined(", ")}, span);
  if (!has_name(Names{"least", "min", "greatest", "max"}, name)) return std::nullopt;
  // SQL's skip nulls, and these do not.
  return compose_sql(fmt("(case when $1 is not null then {}($2) end)",
                         name == "least" || name == "min" ? "least" : "greatest"),
                     {joined(" is not null and "), joined(", ")}, span);
}

std::optional<SourceText> cast_sql(const SqlPieces& arguments, const Span& span) {
  const auto type = replace_all(arguments.back().text, "'", "");
  if (type == "date") return compose_sql("cast($1 as date)", arguments, span);
  if (!has_name(Names{"string", "integer", "decimal"}, type)) return std::nullopt;
  return dtcs_call_sql("to_" + type, {arguments.front()}, span);
}

/// Writes SQL as it reads, with every operation in parentheses.
class Parser {
 public:
  Parser(const SourceText& source, const FieldResolver& field)
      : source_(source), rest_(source.text), field_(field) {
    advance();
  }

  SourceText parse() {
    auto sql = binary(0);
    if (!token_.empty())
      refuse(token_ == "=" ? "write `==`" : "conditions are joined with `&&` and `||`");
    return sql;
  }

 private:
  /// From the loosest to the tightest.
  static const std::vector<std::map<std::string_view, std::string_view>>& operators() {
    static const std::vector<std::map<std::string_view, std::string_view>> levels{
        {{"||", "($1 or $2)"}},
        {{"&&", "($1 and $2)"}},
        {{"==", "($1 = $2)"},
         {"!=", "($1 <> $2)"},
         {"<=>", "($1 is not distinct from $2)"},
         {"<", "($1 < $2)"},
         {"<=", "($1 <= $2)"},
         {">", "($1 > $2)"},
         {">=", "($1 >= $2)"},
         {"in", "($1 = any($2))"},
         {"contains", "(strpos($1, $2) > 0)"},
         {"between", ""}},
        {{"+", "($1 + $2)"}, {"-", "($1 - $2)"}},
        {{"*", "($1 * $2)"}, {"/", "($1 / $2)"}, {"%", "($1 % $2)"}}};
    return levels;
  }

  SourceText binary(std::size_t level) {
    if (level == operators().size()) return unary();
    auto left = binary(level + 1);
    while (operators()[level].contains(token_)) {
      const auto span = span_;
      const auto pattern = operators()[level].at(advance());
      const auto right = binary(level + 1);
      if (!pattern.empty()) {
        left = compose_sql(pattern, {left, right}, span);
        continue;
      }
      expect("and");
      left = dtcs_call_sql("between", {left, right, binary(level + 1)}, span);
    }
    return left;
  }

  SourceText unary() {
    if (++depth_ > deepest)
      fail(code::over_limit, span_, "this expression nests more than 100 deep", "split it");
    const auto span = span_;
    const auto pattern = token_ == "!" ? "(not $1)" : token_ == "-" ? "(- $1)" : nullptr;
    if (pattern != nullptr) advance();
    auto sql = pattern != nullptr ? compose_sql(pattern, {unary()}, span) : primary();
    --depth_;
    return sql;
  }

  SourceText primary() {
    const auto span = span_;
    const char first = token_.empty() ? ' ' : token_.front();
    if (first == '(') {
      advance();
      auto inner = binary(0);
      expect(")");
      return inner;
    }
    if ((first == '"' || first == '\'') && token_.size() > 1)
      return sql_at(sql_string(unescaped(advance())), span);
    if (is_digit(first) || token_ == "true" || token_ == "false")
      return sql_at(std::string(advance()), span);
    if (std::isalpha(static_cast<unsigned char>(first)) == 0 && first != '_')
      refuse("expected a field, a value or a call here");
    const std::string name(advance());
    return token_ == "(" ? call(name, span) : field_(name, span);
  }

  SourceText call(const std::string& name, const Span& span) {
    SqlPieces arguments;
    for (advance(); token_ != ")"; arguments.push_back(binary(0))) {
      if (!arguments.empty()) expect(",");
    }
    advance();
    return dtcs_call_sql(name.starts_with("dtcs:") ? name.substr(name.find(':') + 1) : name,
                         arguments, span);
  }

  static std::string unescaped(std::string_view quoted) {
    std::string text;
    for (std::size_t at = 1; at + 1 < quoted.size(); ++at) {
      const bool is_escape = quoted[at] == '\\';
      const char c = quoted[is_escape ? ++at : at];
      text += !is_escape ? c : c == 'n' ? '\n' : c == 'r' ? '\r' : c == 't' ? '\t' : c;
    }
    return text;
  }

  /// Returns the token that it leaves behind.
  std::string_view advance() {
    static const RE2 shape(
        R"re((?s)\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\d+\.?\d*|[A-Za-z_][\w:.]*|<=>|[=!<>]=|&&|\|\||.|))re");
    const auto previous = token_;
    RE2::Consume(&rest_, shape, &token_);
    const auto end = source_.text.size() - rest_.size();
    span_ = source_.span(end - token_.size(), end);
    return previous;
  }

  void expect(std::string_view token) {
    if (token_ != token) refuse(fmt("expected `{}` here", token));
    advance();
  }

  [[noreturn]] void refuse(std::string hint) const {
    fail(code::sql_syntax, span_,
         token_.empty() ? "this DTCS expression ends too soon"
                        : fmt("`{}` is out of place in this DTCS expression", token_),
         std::move(hint));
  }

  const SourceText& source_;
  std::string_view rest_;
  const FieldResolver& field_;
  std::string_view token_;  // Empty at the end.
  Span span_;
  int depth_ = 0;
};

}  // namespace

SourceText dtcs_expression_sql(const SourceText& expression, const FieldResolver& field) {
  return Parser(expression, field).parse();
}

SourceText dtcs_call_sql(const std::string& name, const SqlPieces& arguments, const Span& span) {
  if (const auto fixed = fixed_functions().find({name, arguments.size()});
      fixed != fixed_functions().end())
    return compose_sql(fixed->second, arguments, span);
  if (auto sql = arguments.empty() ? std::nullopt : variadic_sql(name, arguments, span))
    return *sql;
  if (auto sql = name == "cast" && arguments.size() == 2 ? cast_sql(arguments, span) : std::nullopt)
    return *sql;
  fail(code::not_available, span,
       fmt("Pactline cannot run `dtcs:{}` with {}", name,
           arguments.empty() ? "no arguments" : "these arguments"),
       "`pactline help dtcs` lists the functions; or give the transformation `sql` in "
       "pactline.yaml");
}

}  // namespace pactline::core
