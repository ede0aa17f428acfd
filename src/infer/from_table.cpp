#include <algorithm>
#include <array>

#include "infer/infer.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

/// For an engine whose types promise nothing, and are whatever was typed.
Type type_named(const std::string& declared) {
  using enum Kind;
  constexpr std::array<std::pair<std::string_view, Type>, 14> parts{
      {{"timestamptz", timestamptz},
       {"with time zone", timestamptz},
       {"timestamp", timestamp},
       {"datetime", timestamp},
       {"bool", boolean},
       {"int", integer},
       {"real", floating},
       {"floa", floating},
       {"doub", floating},
       {"blob", binary},
       {"dec", bare_decimal},
       {"money", bare_decimal},
       {"char", string},
       {"text", string}}};
  const auto name = replace_all(fold(declared), "numeric", "decimal");
  if (const auto type = parse_type(name)) return *type;
  const auto* found =
      std::ranges::find_if(parts, [&](const auto& part) { return name.contains(part.first); });
  return found != parts.end() ? found->second : string;
}

DraftColumn draft_of(const sql::StoredColumn& stored, const sql::Dialect& dialect) {
  DraftColumn column{
      {stored.name, stored.type.value_or(type_named(stored.declared)), !stored.not_null}};
  auto& type = column.field.type;
  for (const auto width : {Width::int32, Width::int16}) {
    const auto [least, most] = limits_of(Type::integer(width));
    if (stored.range && type == Kind::integer && least <= stored.range->least &&
        stored.range->most <= most)
      type.width = width;
  }
  if (type.precision > max_precision || type.scale < 0 || type.scale > type.precision) {
    type.scale = type.scale <= 0 ? 0 : default_decimal.scale;
    type.precision = max_precision;
    if (type.scale > 0) type.places = Places::unknown;
    column.remark =
        fmt("the table's {} can hold more digits than this: set the precision and the scale",
            stored.declared);
  }
  if (!dialect.can_read(stored, type))
    return {{stored.name},
            fmt("a contract has no type for {}: cast it in a `query`", stored.declared)};
  if (type.kind == Kind::floating && sounds_like_money(stored.name))
    column.remark = "the table has it as a float: cast it to a decimal in a step";
  return column;
}

}  // namespace

DraftContract infer_from_table(Connection& connection, const ir::TableId& table) {
  connection.begin({});
  const auto stored = connection.describe(table);
  if (!stored) {
    fail(code::missing_table, {}, fmt("there is no table `{}`", table.name),
         "check its name and its schema, and their case");
  }
  DraftContract draft{contract_name(table.name)};
  for (const auto& column : stored->columns)
    draft.columns.push_back(draft_of(column, connection.dialect()));
  const auto can_be_in_key = [&](const std::string& name) {
    const auto& field = draft.columns[stored->find(name) - stored->columns.data()].field;
    return !field.nullable && field.type.kind != Kind::unknown && can_be_key(field.type.kind);
  };
  const auto key = std::ranges::find_if(
      stored->keys, [&](const Names& names) { return std::ranges::all_of(names, can_be_in_key); });
  if (key != stored->keys.end()) draft.key = *key;
  return draft;
}

}  // namespace pactline::core
