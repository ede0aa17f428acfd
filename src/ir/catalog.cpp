#include "ir/catalog.hpp"

#include "base/diagnostic.hpp"
#include "base/format.hpp"
#include "ir/build.hpp"

namespace pactline::ir {

void Arguments::require_count(std::size_t least, std::size_t most) const {
  if (exprs.size() >= least && exprs.size() <= most) return;
  const auto wanted = least == most          ? std::to_string(least)
                      : exprs.size() < least ? fmt("at least {}", least)
                                             : fmt("at most {}", most);
  fail(code::type_mismatch, span,
       fmt("`{}` has {}, and takes {}", function, counted(std::ssize(exprs), "argument"), wanted),
       "docs/language.md lists the functions");
}

void Arguments::require(std::size_t at, Kind wanted) {
  const Kind given = kind(at);
  // `sum` of integers is a decimal with no places, and still counts something.
  const bool whole =
      wanted == Kind::integer && given == Kind::decimal && exprs[at]->type.scale == 0;
  const bool widens = wanted == Kind::floating && is_number(given);
  if (given != wanted && given != Kind::unknown && !widens && !whole) refuse(at, describe(wanted));
  exprs[at] = cast(exprs[at], wanted);
}

const Value& Arguments::require_literal(std::size_t at, Kind wanted) {
  require(at, wanted);
  const auto* value = as_literal(*exprs[at]);
  if (value == nullptr || is_null(*value)) {
    fail(code::sql_unsupported, exprs[at]->span,
         fmt("this argument of `{}` must be a literal", function),
         "it is checked before the run, so write it in the query");
  }
  return *value;
}

Type Arguments::unify() { return ir::unify(exprs, fmt("`{}`", function), span); }

Type Arguments::unify_comparable() {
  const Type type = unify();
  require_comparable(*exprs.front(), "compared");
  return type;
}

void Arguments::refuse(std::size_t at, std::string_view wanted) const {
  const auto& given = *exprs[at];
  fail(code::type_mismatch, given.span.file ? given.span : span,
       fmt("`{}` needs {} here, and this is {}", function, wanted, describe(given.type)),
       "use another column, or cast this one");
}

TypeRule takes(std::vector<Kind> kinds, Type result, std::size_t optional) {
  return [kinds = std::move(kinds), result, optional](Arguments& args) {
    args.require_count(kinds.size() - optional, kinds.size());
    for (std::size_t at = 0; at < args.exprs.size(); ++at) args.require(at, kinds[at]);
    return result;
  };
}

void Catalog::add(Function function) {
  by_name_.emplace(function.name, function.id);
  for (const auto& alias : function.aliases) by_name_.emplace(alias, function.id);
  functions_.emplace(function.id, std::move(function));
}

const Function* Catalog::find(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : &at(found->second);
}

Names Catalog::names() const {
  return map_to_vector(by_name_, [](const auto& entry) { return entry.first; });
}

const Catalog& catalog() {
  static const Catalog instance = [] {
    Catalog built;
    add_logic_functions(built);
    add_number_functions(built);
    add_text_functions(built);
    add_aggregate_functions(built);
    return built;
  }();
  return instance;
}

bool is_aggregate(const Expr& expr) {
  const auto* call = std::get_if<Call>(&expr.node);
  return call != nullptr && catalog().at(call->function).is_aggregate;
}

void require_comparable(const Expr& expr, std::string_view use) {
  if (expr.type.kind != Kind::json) return;
  fail(code::type_mismatch, expr.span, fmt("json cannot be {}", use), "cast it to text");
}

}  // namespace pactline::ir
