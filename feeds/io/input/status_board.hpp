#pragma once

// Statuses must not wait in a merge, so they go beside the graph. Losses go through it as well.

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>

#include <tapeline/core/status.hpp>

namespace tapeline::feeds {

/// One reader's share. It takes no lock, and allocates only once more than 32,768 are waiting.
///
/// Threads: any.
class StatusQueue {
 public:
  explicit StatusQueue(bool wants_losses);
  StatusQueue(const StatusQueue&) = delete;
  StatusQueue& operator=(const StatusQueue&) = delete;
  ~StatusQueue();

  void push(const Status& status) noexcept;
  [[nodiscard]] std::optional<Status> pop() noexcept {
    return waiting_.load(std::memory_order_acquire) > 0 ? pop_any() : std::nullopt;
  }
  /// Those that found four million waiting.
  [[nodiscard]] std::uint64_t lost() const noexcept {
    return lost_.load(std::memory_order_relaxed);
  }

 private:
  [[nodiscard]] std::optional<Status> pop_any() noexcept;

  struct State;
  std::unique_ptr<State> state_;
  bool wants_losses_;
  std::atomic<std::int64_t> waiting_{0};
  std::atomic<std::uint64_t> lost_{0};
};

/// Gives each status to every reader.
class StatusBoard {
 public:
  /// While nothing is being posted. The queue lives as long as the board.
  /// Outputs get their losses among the trades, so only a reader that `wants_losses` gets them
  /// here.
  [[nodiscard]] StatusQueue& subscribe(bool wants_losses = false) {
    return queues_.emplace_back(wants_losses);
  }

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
