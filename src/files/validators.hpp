#pragma once

#include "model/contract.hpp"
#include "pactline/core/rows.hpp"

/// The rules that are functions of a program. Each batch here starts with its contract's columns.
namespace pactline::core {

struct FailedValidator {
  std::string name;
  std::string problem;
};

/// What each row fails. A validator sees only rows that were read, and whose columns keep their
/// rules. A check in SQL finds the others.
std::vector<std::vector<FailedValidator>> run_validators(
    const Contract& contract, const Batch& batch,
    const std::function<bool(std::size_t row)>& is_read, const std::stop_token& stop);

/// A row's key, or else its first column.
std::string identity_of(const Contract& contract, const Batch& batch, std::size_t row);

}  // namespace pactline::core
