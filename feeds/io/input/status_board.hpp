#pragma once

// Status records do not wait in a merge, so they go beside the graph and not through it.

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>

#include <tapeline/core/status.hpp>

namespace tapeline::feeds {

/// One reader's share. It takes no lock and does not allocate.
///
/// Threads: any.
class StatusQueue {
 public:
  StatusQueue();
  StatusQueue(const StatusQueue&) = delete;
  StatusQueue& operator=(const StatusQueue&) = delete;
  ~StatusQueue();

  void push(const Status& status) noexcept;
  [[nodiscard]] std::optional<Status> pop() noexcept {
    return waiting_.load(std::memory_order_acquire) > 0 ? pop_any() : std::nullopt;
  }
  /// Those that found it full.
  [[nodiscard]] std::uint64_t lost() const noexcept {
    return lost_.load(std::memory_order_relaxed);
  }

 private:
  [[nodiscard]] std::optional<Status> pop_any() noexcept;

  struct State;
  std::unique_ptr<State> state_;
  std::atomic<std::int64_t> waiting_{0};
  std::atomic<std::uint64_t> lost_{0};
};

/// Gives each status to every reader.
class StatusBoard {
 public:
  /// While nothing is being posted. The queue lives as long as the board.
  [[nodiscard]] StatusQueue& subscribe() { return queues_.emplace_back(); }

  /// Any thread.
  void post(const Status& status) noexcept {
    for (StatusQueue& queue : queues_) {
      queue.push(status);
    }
  }
  [[nodiscard]] std::uint64_t lost() const noexcept;

 private:
  std::deque<StatusQueue> queues_;
};

}  // namespace tapeline::feeds
