
#include "base/format.hpp"
#include "engines/postgresql/dialect.hpp"
#include "ir/catalog.hpp"

namespace pactline::postgresql {
namespace {

using ir::Fn;
using sql::call_named;
using sql::CallSite;
using sql::on;
using sql::Precedence;
using sql::Spelling;
using sql::Sql;

/// The texts that every engine casts to this kind, or nothing if PostgreSQL takes no others.
std::string portable_form(Kind kind) {
  const std::string number = R"([+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]{})?)";
  std::string time = "([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,6}0*)?)?";
  switch (kind) {
    case Kind::integer: return "[+-]?[0-9]+";
    case Kind::decimal: return replace_all(number, "{}", "{1,3}");
    case Kind::floating: return replace_all(number, "{}", "+") + "|[+-]?(inf|infinity|nan)";
    case Kind::boolean: return "true|t|yes|y|on|1|false|f|no|n|off|0";
    case Kind::time: return time;
    case Kind::uuid: return "[0-9a-f]{32}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}";
    case Kind::json: return "";
    default:
      return "[0-9]{4}-[0-9]{2}-[0-9]{2}([ t]" + time + "( ?(z|[+-][0-9]{2}(:?[0-9]{2})?))?)?";
  }
}

/// PostgreSQL would also take `today` and `0x1F`. Such a text gets a prefix that no type takes.
Sql cast_from_text(const Sql& text, const Type& type) {
  const auto form = portable_form(type.kind);
  if (form.empty()) return sql::cast(text, type_name(type));
  const auto unless_portable = string_literal(fmt(R"(^(?![ \t\n\r]*({})[ \t\n\r]*$))", form));
  const auto marked =
      sql::function("regexp_replace",
                    {by_code_point(text), unless_portable, {"'not in portable form: '"}, {"'i'"}});
  return sql::cast(marked, type_name(type));
}

/// A cast to `numeric(p,s)` lets NaN through, and one to an integer does not.
Sql finite(const Sql& real) {
  return sql::cast(
      sql::function("replace",
                    {sql::cast(sql::cast(real, "numeric"), "text"), {"'NaN'"}, {"'not a number'"}}),
      "numeric");
}

Sql spell_cast(const CallSite& site) {
  const Type& from = site.type_of(0);
  const Type& to = site.type;
  auto value = site.args[0];
  if (from.kind == Kind::string) return cast_from_text(value, to);
  if (from.kind == Kind::decimal && to.kind == Kind::decimal && always_fits(from, to)) return value;
  if (to.kind == Kind::boolean) return sql::compared(value, "<>", sql::number(0));
  if (from.kind == Kind::boolean && to.kind == Kind::integer) value = sql::cast(value, "integer");
  if (from.kind == Kind::floating && to.kind == Kind::decimal) value = finite(value);
  // A numeric prints the places that it happens to have, and ours prints those of its type.
  if (from.kind == Kind::decimal && to.kind == Kind::string)
    value = sql::cast(value, type_name(from));
  return sql::cast(value, type_name(to));
}

/// A numeric has no limit of its own, so a result that could pass 38 digits is cast to its type.
Spelling within_precision(Spelling spelling) {
  return [spelling = std::move(spelling)](const CallSite& site) {
    const auto result = spelling(site);
    return site.type.precision == max_precision ? sql::cast(result, type_name(site.type)) : result;
  };
}

/// PostgreSQL's own division stops early. This one truncates at one more place, and the cast
/// rounds.
Sql divide_exactly(const CallSite& site) {
  const int places = site.type.scale + 1;
  const auto scaled = sql::infix(site.args[0], "*", {fmt("1e{}", places)}, Precedence::product);
  const auto digits = sql::function("div", {scaled, site.args[1]});
  return sql::cast(sql::infix(digits, "*", {fmt("1e-{}", places)}, Precedence::product),
                   type_name(site.type));
}

/// Positions and counts are 32-bit arguments, and lengths are 32-bit results.
Spelling with_small_integers(Fn function) {
  return [function](CallSite site) {
    for (std::size_t at = 0; at < site.args.size(); ++at) {
      const auto* written = site.literal<std::int64_t>(at);
      const bool is_bare = written != nullptr && site.args[at].text == std::to_string(*written);
      if (site.type_of(at).kind == Kind::integer && !is_bare)
        site.args[at] = sql::cast(site.args[at], "integer");
    }
    const auto result = site.invoke(ir::catalog().at(function).name);
    return site.type.kind == Kind::integer ? sql::cast(result, "bigint") : result;
  };
}

/// Equality needs no collation: every one that reaches it is deterministic, and indexes stay
/// usable.
Spelling in_code_point_order(Spelling spelling) {
  return [spelling = std::move(spelling)](CallSite site) {
    site.args[0] = by_code_point(site.args[0]);
    return spelling(site);
  };
}

/// PostgreSQL has no `min` or `max` of these types, but their text sorts as they do.
Spelling extreme_through_text(std::string name) {
  return [name = std::move(name)](CallSite site) {
    site.args[0] = by_code_point(sql::cast(site.args[0], "text"));
    return sql::cast(site.invoke(name), type_name(site.type));
  };
}

}  // namespace

void add_functions(sql::Spellings& spellings, const std::string& case_collation) {
  spellings.add_standard();
  spellings.add_arithmetic();
  spellings.add(Fn::cast, spell_cast);
  spellings.add_same_names({Fn::greatest,  Fn::least, Fn::abs,      Fn::sign,      Fn::round,
                            Fn::trunc,     Fn::floor, Fn::ceil,     Fn::sqrt,      Fn::exp,
                            Fn::ln,        Fn::log10, Fn::power,    Fn::concat_ws, Fn::btrim,
                            Fn::ltrim,     Fn::rtrim, Fn::replace,  Fn::reverse,   Fn::starts_with,
                            Fn::translate, Fn::sum,   Fn::bool_and, Fn::bool_or});
  for (const Fn function : {Fn::length, Fn::octet_length, Fn::strpos, Fn::substr, Fn::left,
                            Fn::right, Fn::lpad, Fn::rpad, Fn::repeat, Fn::split_part}) {
    spellings.add(function, with_small_integers(function));
  }

  const auto decimals = on(Kind::decimal);
  spellings.add(Fn::add, within_precision(sql::operator_named("+", Precedence::sum)), decimals);
  spellings.add(Fn::subtract, within_precision(sql::operator_named("-", Precedence::sum)),
                decimals);
  spellings.add(Fn::multiply, within_precision(sql::operator_named("*", Precedence::product)),
                decimals);
  spellings.add(Fn::divide, divide_exactly, decimals);
  spellings.add(Fn::round, within_precision(call_named("round")), decimals);
  spellings.add(Fn::trunc, within_precision(call_named("trunc")), decimals);
  spellings.add(Fn::sum, within_precision(call_named("sum")), decimals);

  const auto strings = on(Kind::string);
  for (const Fn function :
       {Fn::less, Fn::less_or_equal, Fn::greater, Fn::greater_or_equal, Fn::regex_match}) {
    const auto comparison =
        sql::operator_named(ir::catalog().at(function).name, Precedence::comparison);
    spellings.add(function, in_code_point_order(comparison), strings);
  }
  for (const Fn function : {Fn::greatest, Fn::least, Fn::min, Fn::max}) {
    spellings.add(function, in_code_point_order(call_named(ir::catalog().at(function).name)),
                  strings);
  }
  for (const Kind kind : {Kind::boolean, Kind::uuid, Kind::binary}) {
    spellings.add(Fn::min, extreme_through_text("min"), on(kind));
    spellings.add(Fn::max, extreme_through_text("max"), on(kind));
  }
  spellings.add(Fn::like, sql::operator_named("LIKE", Precedence::comparison));
  if (case_collation.empty()) return;
  for (const Fn function : {Fn::lower, Fn::upper}) {
    // Two explicit collations cannot meet, so the result goes back to the one used elsewhere.
    spellings.add(function, [function, case_collation](const CallSite& site) {
      return by_code_point(sql::function(ir::catalog().at(function).name,
                                         {sql::collate(site.args[0], case_collation)}));
    });
  }
}

}  // namespace pactline::postgresql
