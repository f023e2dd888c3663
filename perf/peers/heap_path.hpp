#pragma once

// The merge that most feed handlers have: a queue for each port, and a heap of their heads.

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include <boost/lockfree/spsc_queue.hpp>

#include <tapeline/core/item.hpp>
#include <tapeline/core/trade.hpp>

namespace tapeline::perf {

inline constexpr std::size_t queue_capacity = 4096;

class BoostQueue {
 public:
  bool push(const Trade& trade) { return queue_.push(trade); }
  std::size_t push(std::span<const Trade> trades) {
    return queue_.push(trades.data(), trades.size());
  }
  bool pop(Trade& trade) { return queue_.pop(trade); }
  std::size_t pop(std::span<Trade> trades) { return queue_.pop(trades.data(), trades.size()); }

 private:
  // One slot less makes the size a power of two, which is its fastest setting.
  boost::lockfree::spsc_queue<Trade, boost::lockfree::capacity<queue_capacity - 1>> queue_;
};

/// Takes up to `Bulk` trades from a queue at a time.
template <class Queue, std::size_t Bulk = 1>
class HeapPath {
 public:
  explicit HeapPath(std::size_t ports) : inputs_(ports) {
    for (std::uint32_t port = 0; port < ports; ++port) {
      headless_.push_back(port);
    }
  }

  template <class Trades>
  auto try_push(std::uint32_t port, const Trades& trades) {
    return inputs_[port].queue.push(trades);
  }
  void close(std::uint32_t port) noexcept { inputs_[port].closed = true; }
  void close() noexcept {
    for (Input& input : inputs_) {
      input.closed = true;
    }
  }

  template <class Sink>
  void poll(Sink&& sink) {
    for (; !headless_.empty(); headless_.pop_back()) {
      if (!find_head(headless_.back())) {
        return;
      }
    }
    while (!heads_.empty()) {
      const std::uint32_t port = heads_.top().second;
      Input& input = inputs_[port];
      sink(input.taken[input.next++]);
      heads_.pop();
      if (!find_head(port)) {
        headless_.push_back(port);
        return;
      }
    }
  }
  [[nodiscard]] bool done() const noexcept { return headless_.empty() && heads_.empty(); }

 private:
  struct Input {
    alignas(2 * cache_line) Queue queue;
    alignas(2 * cache_line) std::atomic<bool> closed{false};
    alignas(2 * cache_line) std::size_t next = 0;
    std::size_t count = 0;
    std::array<Trade, Bulk> taken{};

    bool refill() {
      next = 0;
      if constexpr (Bulk == 1) {
        count = queue.pop(taken[0]) ? 1 : 0;
      } else {
        count = queue.pop(std::span(taken));
      }
      return count != 0;
    }
  };

  // False if the port is open and has nothing.
  bool find_head(std::uint32_t port) {
    Input& input = inputs_[port];
    if (input.next == input.count) {
      const bool closed = input.closed.load(std::memory_order_acquire);
      if (!input.refill()) {
        return closed;
      }
    }
    heads_.emplace(input.taken[input.next].ts_event, port);
    return true;
  }

  using Head = std::pair<std::int64_t, std::uint32_t>;

  std::vector<Input> inputs_;
  alignas(2 * cache_line) std::priority_queue<Head, std::vector<Head>, std::greater<>> heads_;
  std::vector<std::uint32_t> headless_;
};

}  // namespace tapeline::perf
