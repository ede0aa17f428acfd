#pragma once

#include <utility>

#include "files/file_reader.hpp"
#include "plan/plan.hpp"
#include "run/observer.hpp"

/// For going through a plan without running it.
namespace pactline::core {

/// Gives one row that reports no fault: counts of zero, a verdict of true, and nulls.
class Passing final : public BatchReader {
 public:
  explicit Passing(const Fields& fields) : row_(Batch(fields)) {
    for (std::size_t at = 0; at < fields.size(); ++at) {
      const bool is_count = fields[at].type.kind == Kind::integer && !fields[at].nullable;
      row_->columns[at].append(fields[at].type.kind == Kind::boolean ? Cell(true)
                               : is_count                            ? Cell(std::int64_t{0})
                                                                     : Cell());
    }
  }
  std::optional<Batch> next() override { return std::exchange(row_, std::nullopt); }

 private:
  std::optional<Batch> row_;
};

class NoFile final : public FileReader {
 public:
  std::optional<Batch> next() override { return std::nullopt; }
  [[nodiscard]] double progress() const override { return 1; }
};

/// Knows which task is under way.
struct TaskTracker final : Observer {
  void on_task(const std::string& started, double /*done*/) override { activity = started; }

  std::string activity;
};

}  // namespace pactline::core
