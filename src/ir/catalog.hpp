#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "ir/expr.hpp"

namespace pactline::ir {

/// The arguments of one call, for a type rule to check and convert in place.
struct Arguments {
  Exprs& exprs;
  std::string_view function;
  const Span& span;

  [[nodiscard]] Kind kind(std::size_t at) const { return exprs[at]->type.kind; }
  void require_count(std::size_t least, std::size_t most) const;
  /// Converts one argument, where SQL would do so unasked.
  void require(std::size_t at, Kind kind);
  /// The value of an argument that must be written in the query.
  const Value& require_literal(std::size_t at, Kind kind);
  Type unify();
  /// Like `unify`, for values that will be compared.
  Type unify_comparable();
  [[noreturn]] void refuse(std::size_t at, std::string_view wanted) const;
};

using TypeRule = std::function<Type(Arguments&)>;

/// Fixed kinds, of which the last `optional` may be left out.
TypeRule takes(std::vector<Kind> kinds, Type result, std::size_t optional = 0);

/// When a result can be null.
enum class Nulls {
  propagate,  // If any argument can.
  skip,       // If all can.
  never,
  possible,
};

struct Function {
  Fn id;
  std::string name;  // As SQL writes it: `substr`, `+`.
  TypeRule type_rule;
  Nulls nulls = Nulls::propagate;
  bool is_aggregate = false;
  Names aliases;
};

class Catalog {
 public:
  void add(Function function);
  [[nodiscard]] const Function& at(Fn id) const { return functions_.at(id); }
  /// Null if no function or operator has that name.
  [[nodiscard]] const Function* find(const std::string& name) const;
  [[nodiscard]] Names names() const;
  [[nodiscard]] const std::map<Fn, Function>& all() const { return functions_; }

 private:
  std::map<Fn, Function> functions_;
  std::map<std::string, Fn> by_name_;
};

const Catalog& catalog();

void add_logic_functions(Catalog& catalog);
void add_number_functions(Catalog& catalog);
void add_text_functions(Catalog& catalog);
void add_aggregate_functions(Catalog& catalog);

bool is_aggregate(const Expr& expr);
/// Refuses a type that has no equality. `use` completes "json cannot be …".
void require_comparable(const Expr& expr, std::string_view use);

constexpr std::size_t any_count = 10'000;

}  // namespace pactline::ir
