#include <algorithm>

#include "ir/build.hpp"
#include "ir/catalog.hpp"
#include "pactline/core/diagnostic.hpp"
#include "types/regex.hpp"

namespace pactline::core::ir {
namespace {

constexpr Kind string = Kind::string;
constexpr Kind whole = Kind::integer;

/// One side may be of another type, and is cast to text.
Type append_type(Arguments& args) {
  args.require_count(2, 2);
  const auto is_text = [&](std::size_t at) {
    return args.kind(at) == string || args.kind(at) == Kind::unknown;
  };
  if (!is_text(0) && !is_text(1)) args.refuse(0, "a string");
  for (auto& expr : args.exprs) expr = cast(expr, string);
  return string;
}

Type concat_ws_type(Arguments& args) {
  args.require_count(2, 100);
  return takes(std::vector(args.exprs.size(), string), string)(args);
}

Type length_type(Arguments& args) {
  args.require_count(1, 1);
  if (args.kind(0) != Kind::binary) args.require(0, string);
  return whole;
}

/// Gives a left-out last argument its default, so that dialects meet only one form.
TypeRule padded_with_space(const std::vector<Kind>& kinds) {
  return [count = kinds.size(), rule = takes(kinds, string, 1)](Arguments& args) {
    const Type type = rule(args);
    if (args.exprs.size() < count) args.exprs.push_back(text(" "));
    return type;
  };
}

Type like_type(Arguments& args) {
  const Type type = takes({string, string}, Kind::boolean)(args);
  if (const auto* pattern = std::get_if<std::string>(as_literal(*args.exprs[1]))) {
    const auto backslashes = pattern->size() - (pattern->find_last_not_of('\\') + 1);
    if (backslashes % 2 == 1) {
      fail(code::type_mismatch, args.exprs[1]->span, "a LIKE pattern cannot end with its escape",
           "double it to match the character itself");
    }
  }
  return type;
}

/// How much of a match a function reads.
enum class Reads { presence, extent, groups, named_groups };

bool may_name_group(const Expr& replacement) {
  const auto* text = std::get_if<std::string>(as_literal(replacement));
  return text == nullptr || text->contains('\\');
}

/// The second argument is a pattern. For `named_groups`, the third is a replacement.
TypeRule with_pattern(const std::vector<Kind>& kinds, Type result, Reads reads) {
  return [rule = takes(kinds, result), reads](Arguments& args) {
    const Type type = rule(args);
    const auto& pattern = args.require_text(1);
    auto problem = regex_problem(pattern);
    if (!problem && reads != Reads::presence) problem = regex_extent_problem(pattern);
    const bool reads_groups =
        reads == Reads::groups || (reads == Reads::named_groups && may_name_group(*args.exprs[2]));
    if (!problem && reads_groups) problem = regex_capture_problem(pattern);
    if (problem) {
      fail(code::sql_unsupported, args.exprs[1]->span, "this pattern cannot be used: " + *problem,
           "use only syntax that means the same in RE2 and in PostgreSQL: see `pactline help sql`");
    }
    return type;
  };
}

}  // namespace

void add_text_functions(Catalog& catalog) {
  catalog.add({Fn::append, "||", append_type});
  catalog.add({Fn::concat_ws, "concat_ws", concat_ws_type});
  catalog.add({.id = Fn::length,
               .name = "length",
               .type_rule = length_type,
               .aliases = {"char_length", "character_length"}});
  catalog.add({Fn::octet_length, "octet_length", length_type});
  catalog.add({Fn::lower, "lower", takes({string}, string)});
  catalog.add({Fn::upper, "upper", takes({string}, string)});
  catalog.add({.id = Fn::btrim,
               .name = "btrim",
               .type_rule = padded_with_space({string, string}),
               .aliases = {"trim"}});
  catalog.add({Fn::ltrim, "ltrim", padded_with_space({string, string})});
  catalog.add({Fn::rtrim, "rtrim", padded_with_space({string, string})});
  catalog.add({.id = Fn::substr,
               .name = "substr",
               .type_rule = takes({string, whole, whole}, string, 1),
               .aliases = {"substring"}});
  catalog.add({Fn::left, "left", takes({string, whole}, string)});
  catalog.add({Fn::right, "right", takes({string, whole}, string)});
  catalog.add({Fn::lpad, "lpad", padded_with_space({string, whole, string})});
  catalog.add({Fn::rpad, "rpad", padded_with_space({string, whole, string})});
  catalog.add({Fn::repeat, "repeat", takes({string, whole}, string)});
  catalog.add({Fn::replace, "replace", takes({string, string, string}, string)});
  catalog.add({Fn::reverse, "reverse", takes({string}, string)});
  catalog.add({.id = Fn::strpos,
               .name = "strpos",
               .type_rule = takes({string, string}, whole),
               .aliases = {"position"}});
  catalog.add({Fn::split_part, "split_part", takes({string, string, whole}, string)});
  catalog.add({Fn::starts_with, "starts_with", takes({string, string}, Kind::boolean)});
  catalog.add({Fn::translate, "translate", takes({string, string, string}, string)});
  catalog.add({Fn::like, "LIKE", like_type});
  catalog.add({Fn::initcap, "initcap", takes({string}, string)});
  catalog.add({Fn::ascii, "ascii", takes({string}, whole)});
  catalog.add({Fn::chr, "chr", takes({whole}, string)});
  catalog.add({Fn::md5, "md5", takes({string}, string)});
  catalog.add({Fn::to_hex, "encode as hex", takes({Kind::binary}, string)});

  // How the engine itself prints JSON or an array.
  catalog.add({Fn::stored_text, "stored text", [](Arguments&) { return string; }});
  const auto strings = Type::array_of(string);
  catalog.add(
      {Fn::regex_match, "~", with_pattern({string, string}, Kind::boolean, Reads::presence)});
  catalog.add({Fn::regex_substring, "regex substring",
               with_pattern({string, string}, string, Reads::groups), Nulls::possible});
  // The last argument is the flags: `g`, or nothing.
  catalog.add({Fn::regex_replace, "regexp_replace",
               with_pattern({string, string, string, string}, string, Reads::named_groups)});
  catalog.add(
      {Fn::regex_count, "regexp_count", with_pattern({string, string}, whole, Reads::extent)});
  catalog.add({Fn::regex_groups, "regexp_match",
               with_pattern({string, string}, strings, Reads::groups), Nulls::possible});
  catalog.add({Fn::regex_split, "regexp_split_to_array",
               with_pattern({string, string}, strings, Reads::extent)});
}

}  // namespace pactline::core::ir
