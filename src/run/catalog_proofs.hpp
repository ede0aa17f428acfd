#pragma once

#include "pactline/core/dialect.hpp"
#include "plan/plan.hpp"

namespace pactline::core {

constexpr auto catalog_proof = "by the table's constraints";

/// Marks the rules that a source's own constraints guarantee. Its rules of type are still checked,
/// and each proof holds for the values that pass those.
void prove_from_catalog(Check& check, const sql::StoredTable& table,
                        const sql::Guarantees& guarantees, const sql::Dialect& dialect);

}  // namespace pactline::core
