#include "base/format.hpp"
#include "driver/routines.hpp"
#include "engines/duckdb/dialect.hpp"
#include "ir/catalog.hpp"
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
  const bool as_text = site.type.kind == Kind::decimal || site.type.kind == Kind::json ||
                       site.type.element_kind == Kind::json;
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
  if (from.kind == Kind::integer || from.kind == Kind::array) return true;
  const bool is_plain_text = from.kind == Kind::date || from.kind == Kind::uuid;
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

/// DuckDB lets a sum of finite numbers become infinite.
Sql sum_floats(const CallSite& site) {
  auto infinities = site;
  infinities.args[0] = sql::function("isinf", {site.args[0]});
  const auto sum = site.invoke("sum");
  return {fmt(
      "CASE WHEN isinf({0}) AND NOT {1} THEN error('float out of range: overflow') ELSE {0} END",
      sum.text, infinities.invoke("bool_or").text)};
}

/// Where a variance is zero, PostgreSQL gives null and DuckDB NaN.
Sql null_for_nan(const CallSite& site) {
  return sql::function("nullif", {site.invoke(ir::catalog().at(site.call.function).name),
                                  {"CAST('NaN' AS DOUBLE)"}});
}

/// PostgreSQL finds the position in floats, so 0.28 of 25 rows is the 8th. DuckDB's own function
/// takes the 7th, and serves here only to check the fraction.
Sql percentile_disc(const CallSite& site) {
  return {fmt(
      "CASE WHEN {0} IS NOT NULL THEN list_filter(list({1} {2}){3}, lambda pl_value: pl_value IS "
      "NOT NULL)[greatest(1, CAST(ceil(CAST({4} AS DOUBLE) * count({1}){3}) AS BIGINT))] END",
      site.invoke("percentile_disc").text, site.ordered[0].text, site.order, site.suffix,
      site.args[0].text)};
}

bool is_calendar_field(const ir::Call& call, const Type& result) {
  const Kind kind = call.args[1]->type.kind;
  const auto& field = std::get<std::string>(*ir::as_literal(*call.args[0]));
  return (kind == Kind::date || kind == Kind::timestamp) && result.scale == 0 && field != "epoch";
}

void add_aggregates(sql::Spellings& spellings) {
  spellings.add_same_names({Fn::bool_and, Fn::bool_or, Fn::string_agg, Fn::var_pop, Fn::var_samp,
                            Fn::stddev_pop, Fn::stddev_samp, Fn::covar_pop, Fn::covar_samp,
                            Fn::percentile_cont});
  spellings.add(Fn::array_agg, call_named("array_agg"), [](const ir::Call& call, const Type&) {
    return !call.distinct || call.args[0]->type.kind != Kind::interval;
  });
  spellings.add(Fn::mode, call_named("mode"),
                [](const ir::Call&, const Type& result) { return result.kind != Kind::interval; });
  spellings.add(Fn::percentile_disc, percentile_disc);
  spellings.add(Fn::sum, sum_exactly);
  spellings.add(Fn::sum, sum_floats, on(Kind::floating));
  for (const Fn function : {Fn::corr, Fn::regr_slope, Fn::regr_intercept})
    spellings.add(function, null_for_nan);
}

void add_collection_functions(sql::Spellings& spellings) {
  spellings.add(Fn::array_of, [](const CallSite& site) {
    return sql::cast({"[" + sql::list(site.args) + "]"}, type_name(site.type));
  });
  spellings.add(Fn::array_element, call_named("list_extract"));
  spellings.add(Fn::cardinality, call_named("len"));
  spellings.add(Fn::array_concat, [](const CallSite& site) {
    return Sql{fmt("CASE WHEN {} IS NOT NULL THEN {} END", site.invoke("coalesce").text,
                   site.invoke("list_concat").text)};
  });
  spellings.add(Fn::unnest, call_named("unnest"));
  spellings.add(Fn::generate_series, [](const CallSite& site) {
    return sql::function("unnest", {site.invoke("generate_series")});
  });
}

}  // namespace

void add_functions(sql::Spellings& spellings) {
  for (const auto& known : routines()) spellings.add(known.function, routine, has_routine);
  spellings.add_standard();
  spellings.add(
      Fn::cast, [](const CallSite& site) { return sql::cast(site.args[0], type_name(site.type)); },
      is_exact_cast);
  spellings.add_same_names({Fn::nullif, Fn::greatest, Fn::least, Fn::abs, Fn::lower, Fn::ltrim,
                            Fn::rtrim, Fn::replace, Fn::concat_ws, Fn::strpos, Fn::starts_with,
                            Fn::length, Fn::md5});
  add_aggregates(spellings);
  add_collection_functions(spellings);
  spellings.add(
      Fn::extract,
      [](const CallSite& site) {
        return sql::cast(site.invoke("date_part"), type_name(site.type));
      },
      is_calendar_field);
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
  }
  spellings.add(Fn::divide, sql::operator_named("//", Precedence::product), has_safe_divisor);
  spellings.add(Fn::modulo, sql::operator_named("%", Precedence::product), has_safe_divisor);
  add_interval_comparisons(spellings);
}

}  // namespace pactline::duckdb
