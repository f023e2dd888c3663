#pragma once

// The merge that most feed handlers have: a queue for each port, and a heap of their heads.

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include <tapeline/core/item.hpp>
#include <tapeline/core/trade.hpp>
#include <tapeline/perf/open_loop.hpp>

namespace tapeline::perf {

/// Takes up to `Bulk` trades from a queue at a time. A hold is in ticks.
template <class Queue, std::size_t Bulk = 1, bool HasHold = false>
class HeapPath {
 public:
  explicit HeapPath(std::size_t ports, std::int64_t hold = 0) : inputs_(ports), hold_(hold) {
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
    if constexpr (HasHold) {
      poll_with_hold(sink);
    } else {
      poll_in_order(sink);
    }
  }
  [[nodiscard]] bool done() const noexcept { return headless_.empty() && heads_.empty(); }

 private:
  template <class Sink>
  void poll_in_order(Sink& sink) {
    for (; !headless_.empty(); headless_.pop_back()) {
      if (!find_head(headless_.back())) {
        return;
      }
    }
    while (!heads_.empty() && release(sink)) {
    }
  }

  template <class Sink>
  void poll_with_hold(Sink& sink) {
    for (const std::int64_t now = ticks();; release(sink)) {
      // Decided before the empty queues are read again, so that nothing in them is overtaken.
      const bool is_overdue =
          !heads_.empty() && now >= head_of(heads_.top().second).ts_recv + hold_;
      std::erase_if(headless_, [this](std::uint32_t port) { return find_head(port); });
      if (heads_.empty() || !(headless_.empty() || is_overdue)) {
        return;
      }
    }
  }

  // False if its port must now be waited for.
  template <class Sink>
  bool release(Sink& sink) {
    const std::uint32_t port = heads_.top().second;
    sink(head_of(port));
    ++inputs_[port].next;
    heads_.pop();
    if (!find_head(port)) {
      headless_.push_back(port);
      return false;
    }
    return true;
  }

  [[nodiscard]] const Trade& head_of(std::uint32_t port) const noexcept {
    return inputs_[port].taken[inputs_[port].next];
  }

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
    heads_.emplace(head_of(port).ts_event, port);
    return true;
  }

  using Head = std::pair<std::int64_t, std::uint32_t>;

  std::vector<Input> inputs_;
  alignas(2 * cache_line) std::priority_queue<Head, std::vector<Head>, std::greater<>> heads_;
  std::vector<std::uint32_t> headless_;
  std::int64_t hold_;
};

/// One round on queues that are made for it.
template <class Queue, std::size_t Bulk = 1>
[[nodiscard]] Emitted through_a_heap(std::optional<std::chrono::nanoseconds> hold,
                                     const Schedule& schedule, const Rig& rig) {
  if (hold) {
    HeapPath<Queue, Bulk, true> path(schedule.ports, ticks_in(*hold));
    return run_open_loop(path, schedule, rig);
  }
  HeapPath<Queue, Bulk> path(schedule.ports);
  return run_open_loop(path, schedule, rig);
}

}  // namespace tapeline::perf
