#pragma once

#include <functional>

#include "project/standards/written_sql.hpp"

namespace pactline::core {

/// Gives the SQL for a field. Throws if there is none of that name.
using FieldResolver = std::function<SourceText(const std::string& name, const Span& span)>;

/// The portable SQL that means what a DTCS expression does.
SourceText dtcs_expression_sql(const SourceText& expression, const FieldResolver& field);
/// The same for a call of `dtcs:NAME`.
SourceText dtcs_call_sql(const std::string& name, const SqlPieces& arguments, const Span& span);

}  // namespace pactline::core
