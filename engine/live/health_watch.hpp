#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include <tapeline/engine/progress.hpp>
#include <tapeline/pinning/run_report.hpp>

namespace tapeline::engine {

/// Works out a run's Progress::Health from the pulses of its threads.
///
/// Threads: any may call follow(), and one calls tick().
class HealthWatch {
 public:
  /// `progress` must outlive it.
  explicit HealthWatch(const Progress& progress) noexcept : progress_(&progress) {}

  /// Once the threads are in place, and again whenever others take over from them.
  void follow(const std::vector<ThreadReport>& threads);
  void tick(bool is_stopping);

 private:
  struct Thread {
    std::shared_ptr<const Counter> pulse;
    std::uint64_t last_seen = 0;
  };

  [[nodiscard]] bool have_all_stepped();

  const Progress* progress_;
  bool has_told_ready_ = false;
  bool has_told_stopping_ = false;

  std::atomic<bool> has_started_{false};
  std::mutex mutex_;  // It guards the threads.
  std::vector<Thread> threads_;
};

}  // namespace tapeline::engine
