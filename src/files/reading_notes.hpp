#pragma once

#include <map>
#include <set>

#include "files/conventions.hpp"

namespace pactline::core {

/// What the reader of an asset passed over or settled, said once for all of its files.
class ReadingNotes {
 public:
  void add(const std::string& file, const Skipped& skipped, const Conventions& conventions);

  [[nodiscard]] const Skipped& skipped() const { return skipped_; }
  /// `path` names the asset's files.
  [[nodiscard]] std::vector<Diagnostic> diagnostics(const std::string& path) const;

 private:
  /// What one file takes for granted, another may contradict.
  void require_no_doubt(const std::string& column) const;
  [[nodiscard]] Names skipped_things() const;

  std::size_t files_ = 0;
  Skipped skipped_;
  std::set<std::string> extra_columns_;                           // Simplified.
  std::map<std::pair<std::string, Convention>, Names> findings_;  // With their files.
};

}  // namespace pactline::core
