#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "types/type.hpp"

namespace pactline {

/// The column that follows a contract's in the rows of a file: where each row starts.
inline Field line_field() { return {"_pactline_line", Kind::integer, false}; }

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
