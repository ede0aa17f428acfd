#pragma once

#include <memory>

#include "files/reading_notes.hpp"
#include "model/violations.hpp"
#include "pactline/core/batch.hpp"

namespace pactline::core {

/// The rows of an asset's files, with each cell read by its column's type and never rounded.
class FileReader : public BatchReader {
 public:
  /// What could not be read. Its `rows` counts only those that were left out. Like the notes, it is
  /// complete once the stream has ended.
  [[nodiscard]] const Violations& unreadable() const { return unreadable_; }
  [[nodiscard]] const ReadingNotes& notes() const { return notes_; }
  /// From 0 to 1. Any thread may ask.
  [[nodiscard]] virtual double progress() const = 0;

 protected:
  Violations unreadable_;
  ReadingNotes notes_;
};

/// Throws if there is no such file, or the first lacks one of the contract's columns.
std::unique_ptr<FileReader> open_files(FileInput input, const Contract& contract,
                                       const FileLayout& layout);

}  // namespace pactline::core
