#include "bind/correlation.hpp"

#include <algorithm>

#include "ir/build.hpp"

namespace pactline::core {

ir::ExprPtr Correlation::pass(const ir::ExprPtr& argument) {
  if (ir::as_literal(*argument) != nullptr) return argument;
  const std::size_t at =
      std::ranges::find_if(arguments,
                           [&](const auto& known) { return ir::same(*known, *argument); }) -
      arguments.begin();
  if (at == arguments.size()) {
    arguments.push_back(argument);
    parameters.push_back(ir::new_column("", argument->type, true).id);
  }
  return ir::ref({parameters[at], "", argument->type, argument->nullable}, argument->span);
}

ir::ExprPtr Correlation::use(ir::Subquery::Use use, const ir::RelPtr& query, const Span& span,
                             ir::ExprPtr sought) const {
  const bool is_value = use == ir::Subquery::Use::value;
  const bool nullable =
      is_value || (sought && (sought->nullable || query->columns.front().nullable));
  const Type type = is_value ? query->columns.front().type : Kind::boolean;
  return ir::make_expr(ir::Subquery{use, query, parameters, arguments, std::move(sought)}, type,
                       nullable, span);
}

}  // namespace pactline::core
