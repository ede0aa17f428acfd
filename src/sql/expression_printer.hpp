#pragma once

#include <map>

#include "sql/dialect.hpp"
#include "sql/statement.hpp"

namespace pactline::sql {

/// How each column in reach is written.
using ColumnTexts = std::map<ir::ColumnId, Sql>;

/// Prints the expressions of one statement, and collects its parameters.
class ExpressionPrinter {
 public:
  explicit ExpressionPrinter(const Dialect& dialect) : dialect_(dialect) {}

  Sql print(const ir::Expr& expr, const ColumnTexts& columns);
  [[nodiscard]] const std::vector<BoundParameter>& parameters() const { return parameters_; }

 private:
  Sql print_parameter(const ir::Parameter& parameter, const Type& type);
  Sql print_call(const ir::Call& call, const Type& type, const ColumnTexts& columns);
  Sql print_case(const ir::Case& choice, const ColumnTexts& columns);

  const Dialect& dialect_;
  std::vector<BoundParameter> parameters_;
};

}  // namespace pactline::sql
