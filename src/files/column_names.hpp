#pragma once

#include <unordered_map>

#include "model/contract.hpp"

namespace pactline::core {

/// The form in which `Sale ID`, `sale_id` and `SaleId` are one name.
std::string simplified(std::string_view name);

/// Finds the contract's column that a name in a file stands for.
class ColumnFinder {
 public:
  explicit ColumnFinder(const Contract& contract);

  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::size_t size_;
  std::unordered_map<std::string, std::size_t> exact_;  // A contract may have `a b` and `a_b`.
  std::unordered_map<std::string, std::size_t> loose_;
};

/// A file's names beside a contract's.
class ColumnMatch {
 public:
  ColumnMatch() = default;
  ColumnMatch(Names names, const ColumnFinder& finder);

  [[nodiscard]] const Names& names() const { return names_; }
  /// How many of the contract's columns are among them.
  [[nodiscard]] std::size_t found() const;
  [[nodiscard]] Names extra() const;
  /// Where each of the contract's columns is. Throws if one is missing, or is there twice.
  [[nodiscard]] std::vector<std::size_t> positions(const Contract& contract,
                                                   const std::string& file,
                                                   std::int64_t line) const;

 private:
  Names names_;
  std::vector<std::vector<std::size_t>> matches_;  // For each of the contract's columns.
};

}  // namespace pactline::core
