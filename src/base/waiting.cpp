#include "base/waiting.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <random>

#include "pactline/core/diagnostic.hpp"

namespace pactline::core {

using std::chrono::milliseconds;

bool wait_for(milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

milliseconds backoff(std::int64_t earlier_waits) {
  const auto usual = 500 << std::min<std::int64_t>(earlier_waits, 6);
  std::random_device chance;
  return milliseconds(std::uniform_int_distribution(usual, usual * 5 / 4)(chance));
}

void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested())
    fail(code::run_cancelled, {}, "the run was cancelled", "it is safe to run again");
}

}  // namespace pactline::core
