#pragma once

#include <atomic>

#include "bind/rules.hpp"
#include "files/file_reader.hpp"
#include "run/repeats.hpp"

namespace pactline::core {

/// Passes a file's rows on for as long as they keep their contract. It gives only a verdict: at the
/// first doubt it throws, and a check in SQL must then say what is wrong, if anything is.
class Sieve final : public BatchReader {
 public:
  /// The contract has no `checks`.
  Sieve(FileReader& rows, const BoundContract& contract);

  std::optional<Batch> next() override;

  // Any thread may ask.
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  /// Every row has come, and has passed.
  [[nodiscard]] bool has_passed() const { return has_passed_; }

 private:
  struct Unique {
    std::vector<std::size_t> columns;
    RepeatFinder hashes;
  };

  [[nodiscard]] bool passes(const Batch& batch);
  [[nodiscard]] bool passes_as_a_whole();

  FileReader& rows_;
  const Contract& contract_;
  std::vector<Unique> uniques_;
  std::int64_t count_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::atomic<bool> has_passed_ = false;
};

}  // namespace pactline::core
