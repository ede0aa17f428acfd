#pragma once

#include <cstdint>

namespace pactline::ir {

/// Every operator and function of the IR. Each has one entry in the catalog, with its type rule,
/// and one spelling in each dialect that can keep its meaning.
enum class Fn : std::uint8_t {
  // Logic and comparison.
  all_of,
  any_of,
  negation,
  is_null,
  is_not_null,
  equal,
  not_equal,
  less,
  less_or_equal,
  greater,
  greater_or_equal,
  distinct,
  not_distinct,
  in_list,
  coalesce,
  nullif,
  greatest,
  least,
  cast,

  // Numbers.
  add,
  subtract,
  multiply,
  divide,
  modulo,
  minus,
  abs,
  sign,
  round,
  trunc,
  floor,
  ceil,
  sqrt,
  exp,
  ln,
  log10,
  power,

  // Text.
  append,
  concat_ws,
  length,
  octet_length,
  lower,
  upper,
  btrim,
  ltrim,
  rtrim,
  substr,
  left,
  right,
  lpad,
  rpad,
  repeat,
  replace,
  reverse,
  strpos,
  split_part,
  starts_with,
  translate,
  like,
  regex_match,

  // Aggregates.
  count,
  sum,
  min,
  max,
  bool_and,
  bool_or,
};

}  // namespace pactline::ir
