#pragma once

#include <memory>

#include "model/profile.hpp"
#include "model/violations.hpp"
#include "types/batch.hpp"

namespace pactline {

/// The rows of a file, with each cell read by its column's type and never rounded.
/// They have the columns of `file_fields`.
class FileReader : public BatchReader {
 public:
  /// What could not be read. Its `rows` counts only those that were left out. Complete once the
  /// stream has ended.
  [[nodiscard]] virtual const Violations& unreadable() const = 0;
  /// What was passed over: titles, empty rows and extra columns.
  [[nodiscard]] virtual std::vector<Diagnostic> notes() const = 0;
  /// From 0 to 1. Any thread may ask.
  [[nodiscard]] virtual double progress() const = 0;
};

/// Throws if the file is missing, or lacks one of the contract's columns.
std::unique_ptr<FileReader> open_file(const FileAsset& file, const Contract& contract,
                                      OnInvalid action, const Span& blamed);

}  // namespace pactline
