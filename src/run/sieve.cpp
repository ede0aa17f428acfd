#include "run/sieve.hpp"

#include <algorithm>
#include <cmath>

#include "base/overloaded.hpp"

namespace pactline::core {
namespace {

/// The last step of SplitMix64. No two numbers give the same, so one integer's hash is exact.
std::uint64_t mixed(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

std::uint64_t hash_of(Int128 number) {
  return mixed(static_cast<std::uint64_t>(number >> 64)) ^ static_cast<std::uint64_t>(number);
}

/// The same for two values of a type that are equal.
std::uint64_t hash_of(const Cell& value) {
  return match(
      value, [](Null) -> std::uint64_t { return 0; },
      [](bool truth) -> std::uint64_t { return truth ? 1 : 0; },
      [](std::int64_t count) { return static_cast<std::uint64_t>(count); },
      [](Decimal number) { return hash_of(number.units); },
      [](double real) {
        return std::isnan(real) ? 1 : std::bit_cast<std::uint64_t>(real + 0.0);
      },  // No minus zero.
      [](Interval interval) { return hash_of(interval.span()); },
      [](std::string_view bytes) -> std::uint64_t { return std::hash<std::string_view>()(bytes); });
}

/// Bounds hold for all integers if they hold for the least and the greatest.
bool ends_keep(const Domain& domain, const ColumnValues& column) {
  auto least = std::numeric_limits<std::int64_t>::max();
  auto most = std::numeric_limits<std::int64_t>::min();
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (column.is_null(row)) continue;
    least = std::min(least, column.integer(row));
    most = std::max(most, column.integer(row));
  }
  return least > most || (!broken_requirement(domain, least) && !broken_requirement(domain, most));
}

bool keeps(const Domain& domain, const ColumnValues& column) {
  for (std::size_t row = 0; !domain.nullable && row < column.size(); ++row) {
    if (column.is_null(row)) return false;
  }
  const bool has_more_than_bounds =
      domain.values || domain.pattern || domain.min_length || domain.max_length;
  if (!has_more_than_bounds && domain.bounds.empty() && !domain.type.is_narrow()) return true;
  if (!has_more_than_bounds && domain.type.kind == Kind::integer) return ends_keep(domain, column);
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (broken_requirement(domain, column[row])) return false;
  }
  return true;
}

}  // namespace

Sieve::Sieve(FileReader& rows, const BoundContract& contract)
    : rows_(rows), contract_(contract.spec) {
  for (const auto& rule : contract.rules) {
    if (rule.kind == Rule::Kind::unique) uniques_.push_back({rule.columns});
  }
}

std::optional<Batch> Sieve::next() try {
  auto batch = rows_.next();
  if (rows_.unreadable().rows > 0 || !(batch ? passes(*batch) : passes_as_a_whole()))
    throw ValueError("some rows may break their contract");
  has_passed_ = !batch;
  return batch;
} catch (...) {
  has_failed_ = true;
  throw;
}

bool Sieve::passes(const Batch& batch) {
  count_ += static_cast<std::int64_t>(batch.size());
  for (auto& [columns, hashes] : uniques_) {
    for (std::size_t row = 0; row < batch.size(); ++row) {
      std::uint64_t hash = 0;
      bool has_null = false;
      for (const auto at : columns) {
        has_null |= batch.columns[at].is_null(row);
        hash = mixed(hash + hash_of(batch.columns[at][row]));
      }
      if (!has_null) hashes.add(hash);
    }
  }
  return std::ranges::equal(contract_.columns,
                            std::span(batch.columns).first(contract_.columns.size()), keeps,
                            &ColumnSpec::domain);
}

bool Sieve::passes_as_a_whole() {
  return count_ >= contract_.min_rows &&
         std::ranges::none_of(uniques_, [](Unique& unique) { return unique.hashes.has_repeat(); });
}

}  // namespace pactline::core
