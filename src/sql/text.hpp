#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pactline::sql {

/// Engines differ in the details, so these are coarse and err toward brackets.
enum class Precedence { any_of, all_of, negation, comparison, append, sum, product, prefix, atom };

/// A printed expression.
struct Sql {
  std::string text;
  Precedence precedence = Precedence::atom;

  /// The text, in brackets if it binds less tightly than `least`.
  [[nodiscard]] std::string at_least(Precedence least) const;
  [[nodiscard]] std::string atom() const { return at_least(Precedence::atom); }
};

Sql function(std::string_view name, std::span<const Sql> args);
Sql function(std::string_view name, std::initializer_list<Sql> args);
/// Operands of equal precedence group from the left, except comparisons, which do not group.
Sql infix(const Sql& left, std::string_view op, const Sql& right, Precedence precedence);
Sql compared(const Sql& left, std::string_view op, const Sql& right);
Sql postfix(const Sql& operand, std::string_view op);
Sql conjunction(std::span<const Sql> terms);
Sql cast(const Sql& operand, std::string_view type);
Sql collate(const Sql& operand, std::string_view collation);
Sql number(std::int64_t value);
std::string list(std::span<const Sql> items);

/// A line break of the layout. It is NUL until `finish`, since no name or literal can hold that,
/// and indenting must leave the line breaks inside those alone.
constexpr std::string_view line_break{"\0", 1};
std::string lines(std::span<const std::string> parts, std::string_view separator = "");
/// `text` on a new line, one level deeper.
std::string indented(std::string_view text);
/// `text` on lines of its own between brackets.
std::string bracketed(std::string_view text);
/// `keyword` and its items: on one line if they are short, else one on each.
std::string clause(std::string_view keyword, std::span<const std::string> items,
                   std::string_view separator = ",");
std::string finish(std::string_view text);

}  // namespace pactline::sql
