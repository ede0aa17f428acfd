#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "cli/terminal.hpp"
#include "run/report.hpp"

namespace pactline::cli {

/// A progress bar on standard error. It appears only on a terminal, and only once work is slow.
class ProgressBar : public Observer {
 public:
  /// With `verbose`, it prints each statement in place of a bar.
  explicit ProgressBar(bool verbose);
  ~ProgressBar() override = default;

  void on_task(const std::string& activity, double done) override;
  void on_rows(std::int64_t rows, double done) override;
  void on_statement(const StatementReport& statement) override;

  /// Erases the bar for good.
  void finish() { ticker_ = {}; }

 private:
  void tick(const std::stop_token& stop);
  [[nodiscard]] std::string render(Seconds elapsed) const;

  Stream errors_{stderr};
  bool verbose_;
  std::mutex mutex_;
  std::string activity_;
  std::int64_t rows_ = 0;
  double done_ = 0;
  std::jthread ticker_;  // A long statement sends no news, but the clock should move.
};

}  // namespace pactline::cli
