#include <algorithm>
#include <limits>

#include "base/unicode.hpp"
#include "driver/routines.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core {
namespace {

using ir::Fn;
using Args = Routine::Args;
using Text = std::string_view;
using Integer = std::int64_t;

Integer integer_in(const Cell& cell) { return std::get<Integer>(cell); }
Integer length(Text whole) { return static_cast<Integer>(count_code_points(whole)); }
Text first(Text whole, Integer size) { return take_code_points(whole, std::max<Integer>(size, 0)); }
Text after(Text whole, Integer size) { return whole.substr(first(whole, size).size()); }

void require_reasonable(Integer bytes) {
  if (bytes > 250'000'000) throw ValueError("the requested text is too long");
}

Cell substring(Args args, std::string& /*scratch*/) {
  const Integer start = integer_in(args[1]);
  const auto rest = after(text_in(args[0]), start - 1);
  if (args.size() == 2) return rest;
  if (integer_in(args[2]) < 0) throw ValueError("a substring cannot have a negative length");
  return first(rest, integer_in(args[2]) + std::min<Integer>(start - 1, 0));
}

Cell left(Args args, std::string& /*scratch*/) {
  const auto size = integer_in(args[1]);
  return first(text_in(args[0]), size >= 0 ? size : length(text_in(args[0])) + size);
}

Cell right(Args args, std::string& /*scratch*/) {
  const auto size = integer_in(args[1]);
  if (!std::in_range<std::int32_t>(-size)) throw ValueError("integer out of range");
  return after(text_in(args[0]), size >= 0 ? length(text_in(args[0])) - size : -size);
}

Routine::Body pad(bool on_left) {
  return [on_left](Args args, std::string& out) -> Cell {
    const auto kept = first(text_in(args[0]), integer_in(args[1]));
    const auto fill = text_in(args[2]);
    require_reasonable(fill.empty() ? 0 : integer_in(args[1]));
    for (auto missing = integer_in(args[1]) - length(kept); missing > 0 && !fill.empty();
         missing -= length(fill)) {
      out += first(fill, missing);
    }
    return out.insert(on_left ? out.size() : 0, kept);
  };
}

Cell trim_spaces(Args args, std::string& /*scratch*/) {
  auto kept = text_in(args[0]);
  while (kept.starts_with(' ')) kept.remove_prefix(1);
  while (kept.ends_with(' ')) kept.remove_suffix(1);
  return kept;
}

Cell repeat(Args args, std::string& out) {
  require_reasonable(integer_in(args[1]) * std::ssize(text_in(args[0])));
  for (auto times = text_in(args[0]).empty() ? 0 : integer_in(args[1]); times > 0; --times)
    out += text_in(args[0]);
  return out;
}

Cell reverse(Args args, std::string& out) {
  const auto whole = text_in(args[0]);
  for (auto end = whole.size(), at = end; at > 0;) {
    if (!starts_code_point(whole[--at])) continue;
    out += whole.substr(at, end - at);
    end = at;
  }
  return out;
}

Cell split_part(Args args, std::string& /*scratch*/) {
  const auto wanted = integer_in(args[2]);
  if (wanted == 0) throw ValueError("a field position cannot be zero");
  const auto parts = split(text_in(args[0]), text_in(args[1]));
  const auto index = wanted > 0 ? wanted - 1 : std::ssize(parts) + wanted;
  return index >= 0 && index < std::ssize(parts) ? parts[index] : Text("");
}

Cell translate(Args args, std::string& out) {
  for (auto rest = text_in(args[0]); !rest.empty(); rest = after(rest, 1)) {
    const auto character = first(rest, 1);
    const auto at = text_in(args[1]).find(character);
    out += at == Text::npos
               ? character
               : first(after(text_in(args[2]), length(text_in(args[1]).substr(0, at))), 1);
  }
  return out;
}

/// Goes back only to the last `%`, so its time is at most the product of the two lengths.
bool is_like(Text subject, Text pattern) {
  std::optional<std::pair<Text, Text>> retry;
  while (!subject.empty() || !pattern.empty()) {
    if (pattern.starts_with('%')) {
      pattern.remove_prefix(1);
      retry.emplace(subject, pattern);
      continue;
    }
    if (pattern == "\\" && !subject.empty())
      throw ValueError("a LIKE pattern cannot end with its escape");
    const auto unescaped = pattern.substr(pattern.starts_with('\\') ? 1 : 0);
    const auto wanted = first(unescaped, 1);
    if (!subject.empty() && !wanted.empty() &&
        (pattern.starts_with('_') || subject.starts_with(wanted))) {
      subject = after(subject, 1);
      pattern = unescaped.substr(wanted.size());
    } else if (retry && !retry->first.empty()) {
      retry->first = after(retry->first, 1);
      std::tie(subject, pattern) = *retry;
    } else {
      return false;
    }
  }
  return true;
}

Cell code_point(Args args, std::string& /*scratch*/) {
  auto rest = text_in(args[0]);
  return Integer{rest.empty() ? 0 : pop_code_point(rest)};
}

Cell character(Args args, std::string& out) {
  const auto point = integer_in(args[0]);
  if (point < 1 || point > 0x10FFFF || (point >= 0xD800 && point <= 0xDFFF))
    throw ValueError("no character has this code");
  append_code_point(static_cast<std::int32_t>(point), out);
  return out;
}

Cell hex_digits(Args args, std::string& out) { return out = to_text(args[0], Kind::binary); }

Routine::Body mapped(void (*append)(Text, std::string&)) {
  return [append](Args args, std::string& out) -> Cell {
    append(text_in(args[0]), out);
    return out;
  };
}

Routine::Body predicate(bool (*test)(Text, Text)) {
  return
      [test](Args args, std::string&) -> Cell { return test(text_in(args[0]), text_in(args[1])); };
}

}  // namespace

void add_text_routines(std::vector<Routine>& all) {
  using enum Kind;
  all.insert(
      all.end(),
      {
          {"trim_spaces", Fn::btrim, {string}, string, trim_spaces},
          {"lower", Fn::lower, {string}, string, mapped(append_lower)},
          {"upper", Fn::upper, {string}, string, mapped(append_upper)},
          {"substr_from", Fn::substr, {string, integer}, string, substring},
          {"substr", Fn::substr, {string, integer, integer}, string, substring},
          {"left", Fn::left, {string, integer}, string, left},
          {"right", Fn::right, {string, integer}, string, right},
          {"lpad", Fn::lpad, {string, integer, string}, string, pad(true)},
          {"rpad", Fn::rpad, {string, integer, string}, string, pad(false)},
          {"repeat", Fn::repeat, {string, integer}, string, repeat},
          {"reverse", Fn::reverse, {string}, string, reverse},
          {"split_part", Fn::split_part, {string, string, integer}, string, split_part},
          {"translate", Fn::translate, {string, string, string}, string, translate},
          {"starts_with", Fn::starts_with, {string, string}, boolean, predicate([](Text a, Text b) {
             return a.starts_with(b);
           })},
          {"like", Fn::like, {string, string}, boolean, predicate(is_like)},
          {"initcap", Fn::initcap, {string}, string, mapped(append_capitalized)},
          {"ascii", Fn::ascii, {string}, integer, code_point},
          {"chr", Fn::chr, {integer}, string, character},
          {"to_hex", Fn::to_hex, {binary}, string, hex_digits},
      });
}

}  // namespace pactline::core
