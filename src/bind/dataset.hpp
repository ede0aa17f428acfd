#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bind/query.hpp"
#include "bind/rules.hpp"
#include "model/project.hpp"

namespace pactline {

/// Rows under a contract: what an extract reads, what a step gives, or what a step or a load takes
/// in under a contract other than the one it came with.
struct Dataset {
  std::string name;  // `summary`, or `split.kept`.
  std::string node;  // The node that answers for it.
  Span span;
  BoundContract contract;

  /// An extract has an asset. Any other dataset has a query, which gives the contract's columns in
  /// order, though perhaps of wider types.
  std::optional<Reference> asset;
  ir::RelPtr query;
  std::string output;  // Which of a transformation's it is.

  [[nodiscard]] bool needs_checks() const;
  /// The datasets that the query reads, once for each place where it does.
  [[nodiscard]] std::vector<std::size_t> inputs() const;
};

/// In an order in which each comes after its inputs.
using Datasets = std::vector<Dataset>;

ir::RelPtr read_dataset(const Datasets& datasets, std::size_t index, std::string alias);

/// Matches a query's columns with a contract's, by name. `subject` names the query in messages.
/// A column that the contract does not have is dropped, with a warning if `warnings` is given.
ir::RelPtr match_columns(const BoundQuery& query, const Contract& contract,
                         const std::string& subject, const Span& span, Diagnostics* warnings);

/// The contract that a query is sure to keep.
Contract infer_contract(const BoundQuery& query, const Datasets& datasets);

/// Marks the rules that the dataset's query cannot break.
void prove_rules(Dataset& dataset, const Datasets& datasets);

/// Appends a dataset that holds the rows of an earlier one to another contract.
std::size_t add_recheck(Datasets& datasets, std::size_t source, Dataset labels);

}  // namespace pactline
