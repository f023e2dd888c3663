#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <latch>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include <tapeline/pinning/detail/element.hpp>
#include <tapeline/pinning/options.hpp>
#include <tapeline/pinning/run_report.hpp>

#include "pinning/src/topology.hpp"

namespace tapeline::detail {

/// One element's thread: what it is to do, and what it found.
struct Worker {
  Element* element = nullptr;
  std::vector<unsigned> cpus{};
  bool pinned = false;
  bool cpu_was_asked_for = false;
  bool may_block = false;

  std::shared_ptr<Counter> pulse = std::make_shared<Counter>();
  ThreadReport report{};
  std::string note{};
  bool stopped_a_source = false;
};

/// Threads that step their elements until those are done, one of them throws, or stop() is called.
class Workers {
 public:
  /// `on_exit` is called by each thread as it leaves. The topology and the options must outlive it.
  Workers(std::vector<Worker> workers, const Topology& topology, const RunOptions& options,
          std::function<void()> on_exit);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  /// Waits until every thread is where it should be. Empty if one could not be.
  [[nodiscard]] std::vector<ThreadReport> placed_threads() const;
  /// Whether every thread has left.
  [[nodiscard]] bool ended() const noexcept {
    return running_.load(std::memory_order_relaxed) == 0;
  }
  /// Has each thread leave after its step, and returns what they found. Rethrows the first
  /// exception of any of them.
  std::vector<Worker> stop();

 private:
  /// Read by every thread on every step, and written once or twice.
  struct alignas(2 * cache_line) Signals {
    std::atomic<bool> blocking_leave{false};
    std::atomic<bool> others_leave{false};
    std::atomic<bool> failed{false};
  };

  void work(Worker& worker) noexcept;
  void step_until_told(Worker& worker);
  void record_current_exception() noexcept;
  void join();

  std::vector<Worker> workers_;
  const Topology* topology_;
  const RunOptions* options_;
  std::function<void()> on_exit_;
  Signals signals_;
  std::exception_ptr exception_;
  std::latch all_bound_;
  std::atomic<std::size_t> running_{0};
  std::vector<std::thread> threads_;
};

}  // namespace tapeline::detail
