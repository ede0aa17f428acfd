#pragma once

#include "plan/plan.hpp"
#include "run/observer.hpp"
#include "run/workspace.hpp"
#include "storage/store.hpp"

namespace pactline::core {

struct RunOptions;

/// One load into a file, during one attempt. Until it is published, the file is as it was.
class Delivery {
 public:
  /// Throws if the file cannot be written, or must not be.
  Delivery(const FileWrite& write, const Plan& plan, const RunOptions& options);

  /// Those that the file has now. A table in memory holds nothing that could be lost.
  [[nodiscard]] std::int64_t count_old_rows() const;
  /// Writes the staged rows aside.
  void prepare(Workspace& local);
  /// After that: the old rows, unless the file is to stay the same. Single rows are not compared.
  [[nodiscard]] std::int64_t count_rows_at_risk() const;
  /// Throws if it is known not to have landed.
  Outcome publish();

 private:
  void prepare_memory(Workspace& local);
  [[noreturn]] void refuse_to_replace() const;

  const FileWrite& write_;
  const Plan& plan_;
  const RunOptions& options_;
  std::unique_ptr<Store> store_;  // Null for a table in memory.
  std::unique_ptr<PendingRows> pending_;
  std::optional<Version> expected_;  // Unless it replaces whatever is there.
  bool existed_ = false;
  std::unique_ptr<StagedFile> staged_;
};

}  // namespace pactline::core
