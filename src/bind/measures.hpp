#pragma once

#include "bind/rules.hpp"

namespace pactline::core {

/// Adds the contract's measures as IR. One whose SQL is not portable becomes an unchecked rule.
void bind_measures(BoundContract& contract, const ir::ExprPtr& now);

/// A measure that is not checked, for that reason.
UncheckedRule set_aside(const Measure& measure, std::string reason);

}  // namespace pactline::core
