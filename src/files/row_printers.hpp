#pragma once

#include <memory>

#include "model/profile.hpp"
#include "pactline/core/batch.hpp"

namespace pactline::core {

/// Prints rows in a format of text, so that they read back the same.
class RowPrinter {
 public:
  RowPrinter() = default;
  RowPrinter(const RowPrinter&) = delete;
  RowPrinter& operator=(const RowPrinter&) = delete;
  virtual ~RowPrinter() = default;

  [[nodiscard]] virtual std::string header() const = 0;
  virtual void print(const Batch& batch, std::string& out) const = 0;
};

/// For CSV, its kin, or JSON Lines.
std::unique_ptr<RowPrinter> row_printer(const FileAsset& file, const Names& columns);

}  // namespace pactline::core
