#include "driver/routines.hpp"
#include "engines/duckdb/dialect.hpp"
#include "types/regex.hpp"

namespace pactline::duckdb {
namespace {

using ir::Fn;
using sql::call_named;
using sql::CallSite;
using sql::on;
using sql::Precedence;
using sql::Spelling;
using sql::Sql;

constexpr int widest_in_64_bits = 18;

/// A registered function has one result type, so a decimal comes back as exact text.
Sql routine(const CallSite& site) {
  const auto result = call_routine(site);
  const bool as_text = site.type.kind == Kind::decimal || site.type.kind == Kind::json;
  return as_text ? sql::cast(result, type_name(site.type)) : result;
}

/// DuckDB keeps a result in 64 bits if its operands were, and fails if it then overflows.
Spelling widened(Spelling spelling) {
  return [spelling = std::move(spelling)](CallSite site) {
    if (site.type.precision > widest_in_64_bits) {
      site.args[0] =
          sql::cast(site.args[0], type_name(Type::decimal(max_precision, site.type_of(0).scale)));
    }
    return spelling(site);
  };
}

Sql sum_exactly(const CallSite& site) {
  auto sum = site.invoke("sum");
  // A sum can silently reach 39 digits, and only a cast from text notices.
  if (site.type_of(0).precision > 26) sum = sql::cast(sum, "VARCHAR");
  const bool typed = site.type_of(0).kind == Kind::decimal && site.type_of(0).precision <= 26;
  return typed ? sum : sql::cast(sum, type_name(site.type));
}

bool is_exact_cast(const ir::Call& call, const Type& to) {
  const Type& from = call.args[0]->type;
  if (is_exact_number(from.kind) && is_exact_number(to.kind)) return from.scale <= to.scale;
  if (from.kind == Kind::integer) return true;
  const bool is_plain_text =
      from.kind == Kind::date || from.kind == Kind::uuid || from.kind == Kind::json;
  return (is_plain_text && to.kind == Kind::string) || from.kind == Kind::boolean;
}

/// `//` and `%` give null for a zero divisor, so they serve only where it is known.
bool has_safe_divisor(const ir::Call& call, const Type& result) {
  const auto* divisor = std::get_if<std::int64_t>(ir::as_literal(*call.args[1]));
  return result.kind == Kind::integer && divisor != nullptr && *divisor > 0;
}

bool has_literal_pattern(const ir::Call& call, const Type& /*result*/) {
  return ir::as_literal(*call.args[1]) != nullptr;
}

}  // namespace

void add_functions(sql::Spellings& spellings) {
  for (const auto& known : routines()) spellings.add(known.function, routine, has_routine);
  spellings.add_standard();
  spellings.add(
      Fn::cast, [](const CallSite& site) { return sql::cast(site.args[0], type_name(site.type)); },
      is_exact_cast);
  spellings.add_same_names({Fn::greatest, Fn::least, Fn::abs, Fn::lower, Fn::ltrim, Fn::rtrim,
                            Fn::replace, Fn::concat_ws, Fn::strpos, Fn::starts_with, Fn::length,
                            Fn::sum, Fn::bool_and, Fn::bool_or});
  spellings.add(Fn::btrim, call_named("trim"));
  spellings.add(Fn::octet_length, call_named("strlen"));
  spellings.add(Fn::octet_length, call_named("octet_length"), on(Kind::binary));
  spellings.add(Fn::length, call_named("octet_length"), on(Kind::binary));
  spellings.add(
      Fn::like,
      [](const CallSite& site) {
        const auto* pattern = site.literal<std::string>(1);
        auto like = sql::compared(site.args[0], "LIKE", site.args[1]);
        if (pattern != nullptr && pattern->contains('\\')) like.text += " ESCAPE '\\'";
        return like;
      },
      has_literal_pattern);
  // DuckDB's `~` must match the whole text; ours matches anywhere.
  spellings.add(Fn::regex_match, [](const CallSite& site) {
    return sql::function("regexp_matches",
                         {site.args[0], {enclose(to_re2(*site.literal<std::string>(1)), '\'')}});
  });

  for (const Kind kind : {Kind::integer, Kind::decimal}) {
    spellings.add(Fn::add, widened(sql::operator_named("+", Precedence::sum)), on(kind));
    spellings.add(Fn::subtract, widened(sql::operator_named("-", Precedence::sum)), on(kind));
    spellings.add(Fn::multiply, widened(sql::operator_named("*", Precedence::product)), on(kind));
    spellings.add(Fn::sum, sum_exactly, on(kind));
  }
  spellings.add(Fn::divide, sql::operator_named("//", Precedence::product), has_safe_divisor);
  spellings.add(Fn::modulo, sql::operator_named("%", Precedence::product), has_safe_divisor);
}

}  // namespace pactline::duckdb
