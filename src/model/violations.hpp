#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "model/project.hpp"
#include "types/type.hpp"

namespace pactline {

/// The rules that a row of a file breaks by its shape, whatever its cells hold.
constexpr auto width_rule = "file.width";
constexpr auto quotes_rule = "file.quotes";

/// The columns in which a file's rows are read: the contract's, and the line on which each starts.
/// Where invalid rows are dropped, those that cannot be read stay too, with nulls for their cells,
/// and a column names the rules that they break. For a quarantine, each cell's text follows.
Fields file_fields(const Contract& contract, OnInvalid action);

/// The rows of one dataset that broke its contract.
struct Violations {
  static constexpr std::size_t samples_per_rule = 5;

  std::int64_t rows = 0;  // A row that broke several rules counts once.
  std::vector<RuleCount> rules;
  std::vector<Sample> samples;

  /// Counts one more row against `rule`, and says whether to keep it as a sample.
  bool count(const std::string& rule);
  /// Adds what was found in other rows.
  void merge(const Violations& other);
};

}  // namespace pactline
