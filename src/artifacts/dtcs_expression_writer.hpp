#pragma once

#include <map>
#include <string>

#include "pactline/core/expr.hpp"

namespace pactline::core {

/// Thrown for logic that DTCS cannot say with the same meaning.
struct DoesNotFit {};

/// The field that holds each column.
using FieldNames = std::map<ir::ColumnId, std::string>;

/// Whether an expression can name the field.
bool is_dtcs_identifier(const std::string& name);

/// Without the casts that only widen a number, which whoever reads DTCS adds again.
ir::ExprPtr without_widening(const ir::ExprPtr& expr);

std::string to_dtcs_expression(const ir::ExprPtr& expr, const FieldNames& fields);

}  // namespace pactline::core
