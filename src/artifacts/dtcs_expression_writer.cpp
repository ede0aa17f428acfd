#include "artifacts/dtcs_expression_writer.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/overloaded.hpp"
#include "pactline/core/format.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core {
namespace {

using ir::Fn;

const std::map<Fn, std::string>& operators() {
  static const std::map<Fn, std::string> known{
      {Fn::all_of, "&&"},        {Fn::any_of, "||"},
      {Fn::equal, "=="},         {Fn::not_equal, "!="},
      {Fn::less, "<"},           {Fn::less_or_equal, "<="},
      {Fn::greater, ">"},        {Fn::greater_or_equal, ">="},
      {Fn::not_distinct, "<=>"}, {Fn::add, "+"},
      {Fn::subtract, "-"},       {Fn::multiply, "*"},
      {Fn::divide, "/"},         {Fn::modulo, "%"}};
  return known;
}

const std::map<Fn, std::string>& functions() {
  static const std::map<Fn, std::string> known{
      {Fn::is_null, "is_null"}, {Fn::coalesce, "coalesce"},  {Fn::nullif, "null_if"},
      {Fn::abs, "abs"},         {Fn::round, "round"},        {Fn::floor, "floor"},
      {Fn::ceil, "ceil"},       {Fn::lower, "lower"},        {Fn::upper, "upper"},
      {Fn::length, "length"},   {Fn::replace, "replace"},    {Fn::starts_with, "starts_with"},
      {Fn::append, "concat"},   {Fn::concat_ws, "concat_ws"}};
  return known;
}

std::string string_literal(const std::string& text) {
  return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
}

std::string literal_text(const Value& value, Kind kind) {
  if (is_null(value)) throw DoesNotFit{};
  auto text = to_text(view(value), kind);
  if (kind == Kind::string) return string_literal(text);
  if (kind == Kind::date) return fmt("dtcs:cast({}, 'date')", string_literal(text));
  if (kind == Kind::boolean) return text;
  constexpr std::size_t longest = 15;  // Other readers take numerals as doubles.
  if (!is_exact_number(kind) || text.size() > longest) throw DoesNotFit{};
  return text.starts_with('-') ? "(" + text + ")" : text;
}

/// Where its arguments are no longer widened, a call must still compute in the same kind of number.
bool keeps_meaning(const ir::Call& call, const ir::Expr& expr) {
  const auto has_kind = [&](Kind kind) {
    return std::ranges::any_of(call.args, [&](const auto& argument) {
      return without_widening(argument)->type.kind == kind;
    });
  };
  // DTCS does not say how a quotient of decimals is rounded.
  if (call.function == Fn::divide || call.function == Fn::modulo)
    return expr.type.kind == Kind::integer;
  const bool is_arithmetic = call.function >= Fn::add && call.function <= Fn::ceil;
  return !has_kind(Kind::binary) && !has_kind(Kind::interval) &&
         (!is_arithmetic || without_widening(call.args.front())->type.kind == expr.type.kind ||
          (call.function <= Fn::multiply && has_kind(expr.type.kind)));
}

class Writer {
 public:
  explicit Writer(const FieldNames& fields) : fields_(fields) {}

  [[nodiscard]] std::string text(const ir::ExprPtr& written) const {
    const auto plain = without_widening(written);
    const auto& expr = *plain;
    return match(
        expr.node, [&](const ir::ColumnRef& column) { return field(column.id); },
        [&](const ir::Literal& literal) { return literal_text(literal.value, expr.type.kind); },
        [&](const ir::Call& call) { return call_text(call, expr); },
        [&](const ir::Case& choice) { return case_text(choice); },
        [](const ir::Parameter&) -> std::string { throw DoesNotFit{}; },
        [](const ir::Subquery&) -> std::string { throw DoesNotFit{}; });
  }

 private:
  [[nodiscard]] std::string field(ir::ColumnId id) const {
    if (!fields_.contains(id) || !is_dtcs_identifier(fields_.at(id))) throw DoesNotFit{};
    return fields_.at(id);
  }

  [[nodiscard]] std::string operand(const ir::ExprPtr& expr) const {
    const auto* call = std::get_if<ir::Call>(&without_widening(expr)->node);
    return call != nullptr && !functions().contains(call->function) ? "(" + text(expr) + ")"
                                                                    : text(expr);
  }

  [[nodiscard]] std::string call_text(const ir::Call& call, const ir::Expr& expr) const {
    constexpr std::size_t longest_chain = 50;  // Each operator nests what comes before it.
    if (call.args.empty() || call.args.size() > longest_chain || !keeps_meaning(call, expr))
      throw DoesNotFit{};
    if (functions().contains(call.function)) {
      return fmt(
          "dtcs:{}({})", functions().at(call.function),
          join(map_to_vector(call.args, [&](const auto& argument) { return text(argument); }),
               ", "));
    }
    const auto operands =
        map_to_vector(call.args, [&](const auto& argument) { return operand(argument); });
    if (operators().contains(call.function))
      return join(operands, " " + operators().at(call.function) + " ");
    switch (call.function) {
      case Fn::negation: return "!" + operands.front();
      case Fn::minus: return "-" + operands.front();
      case Fn::is_not_null: return fmt("!dtcs:is_null({})", text(call.args.front()));
      case Fn::distinct: return fmt("!({})", join(operands, " <=> "));
      case Fn::in_list:
        return join(
            map_to_vector(std::span(operands).subspan(1),
                          [&](const auto& item) { return operands.front() + " == " + item; }),
            " || ");
      default: throw DoesNotFit{};
    }
  }

  [[nodiscard]] std::string case_text(const ir::Case& choice) const {
    Names arguments;
    for (const auto& [condition, result] : choice.branches)
      arguments.insert(arguments.end(), {text(condition), text(result)});
    const auto* otherwise = ir::as_literal(*without_widening(choice.otherwise));
    if (otherwise == nullptr || !is_null(*otherwise)) arguments.push_back(text(choice.otherwise));
    return fmt("dtcs:case_when({})", join(arguments, ", "));
  }

  const FieldNames& fields_;
};

}  // namespace

bool is_dtcs_identifier(const std::string& name) {
  static const RE2 identifier(R"([A-Za-z_]\w{0,50})");
  return RE2::FullMatch(name, identifier) &&
         !has_name(Names{"true", "false", "in", "contains", "between", "and"}, name);
}

ir::ExprPtr without_widening(const ir::ExprPtr& expr) {
  const auto* cast = ir::as_call(*expr, Fn::cast);
  const bool only_widens = cast != nullptr && !expr->is_written &&
                           is_exact_number(expr->type.kind) &&
                           always_fits(cast->args.front()->type, expr->type);
  return only_widens ? without_widening(cast->args.front()) : expr;
}

std::string to_dtcs_expression(const ir::ExprPtr& expr, const FieldNames& fields) {
  return Writer(fields).text(expr);
}

}  // namespace pactline::core
