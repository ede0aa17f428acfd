#include "dialect.hpp"

/// The few functions that this engine claims. Pactline runs any other in its local engine.
namespace mariadb {
namespace {

using ir::Fn;
using sql::CallSite;
using sql::Sql;

bool is_plain(const ir::Call& call, const Type& /*result*/) { return !call.window; }

bool is_exact(const ir::Call& call, const Type& /*result*/) {
  return !call.window && is_exact_number(call.args[0]->type.kind);
}

/// It prints floats in a way of its own, and reads almost any text as a number or a date.
bool can_cast(const ir::Call& call, const Type& to) {
  const Kind from = call.args[0]->type.kind;
  if (to.kind == Kind::string) return from != Kind::floating && from != Kind::binary;
  return is_exact_number(from) && is_exact_number(to.kind);
}

Sql spell_cast(const CallSite& site) {
  const auto& from = site.type_of(0);
  if (site.type.kind != Kind::string) return cast_to(site.args[0], site.type);
  if (from.kind == Kind::boolean)
    return {fmt("CASE {} WHEN 1 THEN 'true' WHEN 0 THEN 'false' END", site.args[0].atom())};
  auto text = cast_to(cast_to(site.args[0], from), Kind::string);
  if (from.kind != Kind::time && from.kind != Kind::timestamp && from.kind != Kind::timestamptz)
    return text;
  text = {fmt("TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM {}))", text.text)};
  if (from.kind == Kind::timestamptz) text = {fmt("CONCAT({}, '+00')", text.text)};
  return text;
}

/// MariaDB computes with 65 digits. The cast fails where the type has no room.
sql::Spelling fitted(sql::Spelling spelling) {
  return [spelling = std::move(spelling)](const CallSite& site) {
    return cast_to(spelling(site), site.type);
  };
}

/// Integers go by way of decimals, since MariaDB misses some overflows of their own.
sql::Spelling arithmetic(const std::string& op, sql::Precedence precedence) {
  return fitted([=](const CallSite& site) {
    return sql::infix(
        site.type.kind == Kind::integer ? sql::cast(site.args[0], "DECIMAL(19,0)") : site.args[0],
        op, site.args[1], precedence);
  });
}

void add_numbers(sql::Spellings& spellings) {
  spellings.add(Fn::add, arithmetic("+", sql::Precedence::sum), is_exact);
  spellings.add(Fn::subtract, arithmetic("-", sql::Precedence::sum), is_exact);
  spellings.add(Fn::multiply, arithmetic("*", sql::Precedence::product), is_exact);
  spellings.add(Fn::sum, fitted(sql::call_named("SUM")), is_exact);
  spellings.add(Fn::trunc, fitted(sql::call_named("TRUNCATE")),
                [](const ir::Call& call, const Type& result) {
                  return is_exact(call, result) && call.args.size() == 2;
                });
}

/// A sort would not see the end of a longer text. The cast warns of one, which fails the statement.
sql::Spelling sortable_text(const std::string& function) {
  return [=](const CallSite& site) { return sql::cast(site.invoke(function), "CHAR(65535)"); };
}

void add_text(sql::Spellings& spellings) {
  spellings.add(Fn::append, sortable_text("CONCAT"), sql::on(Kind::string));
  spellings.add(Fn::concat_ws, sortable_text("CONCAT_WS"),
                [](const ir::Call& call, const Type&) { return call.args.size() > 1; });
  spellings.add(Fn::length, sql::call_named("CHAR_LENGTH"));
  spellings.add(
      Fn::to_hex,
      [](const CallSite& site) {
        return cast_to(sql::function("LOWER", {site.invoke("HEX")}), Kind::string);
      },
      sql::on(Kind::binary));
}

/// A window that is a whole partition, or that only ranks, has no frame on which engines could
/// differ.
void add_groups(sql::Spellings& spellings) {
  const auto is_whole = [](const ir::Call& call, const Type&) {
    return !call.window ||
           (call.window->order.empty() && call.window->frame == ir::Frame{} && !call.distinct);
  };
  spellings.add_same_names({Fn::count, Fn::min, Fn::max}, is_plain);
  spellings.add(Fn::bool_or, sql::call_named("MAX"), is_whole);
  spellings.add(Fn::bool_and, sql::call_named("MIN"), is_whole);
  spellings.add_same_names(
      {Fn::row_number, Fn::rank, Fn::dense_rank}, [](const ir::Call& call, const Type&) {
        return call.window && !call.window->order.empty() && call.window->frame == ir::Frame{};
      });
}

}  // namespace

void add_functions(sql::Spellings& spellings) {
  spellings.add_logic();
  for (const Fn function : {Fn::distinct, Fn::not_distinct}) {
    spellings.add(function, [function](const CallSite& site) {
      return dialect().null_safe_equal(site.args[0], site.args[1], function == Fn::not_distinct);
    });
  }
  spellings.add_same_names({Fn::nullif});
  spellings.add(Fn::cast, spell_cast, can_cast);
  add_numbers(spellings);
  add_text(spellings);
  add_groups(spellings);
}

}  // namespace mariadb
