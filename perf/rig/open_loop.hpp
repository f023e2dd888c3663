#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include <tapeline/core/item.hpp>
#include <tapeline/core/trade.hpp>

#include "rig/schedule.hpp"
#include "rig/ticks.hpp"
#include "rig/two_cores.hpp"

namespace tapeline::perf {

/// Sends the schedule through `path` from one core to another, and returns when each trade came
/// out, in ticks from the start. Throws if one was lost, repeated or out of order.
///
/// A path has `try_push(port, trade)` and `close()` for the producer, and `poll(sink)` and `done()`
/// for the consumer.
template <class Path>
[[nodiscard]] std::vector<std::int64_t> run_open_loop(Path& path, const Schedule& schedule) {
  std::vector<std::int64_t> emitted(schedule.due.size());
  std::int64_t start = 0;
  bool whole = true;
  const auto produce = [&] {
    const std::int64_t origin = ticks() + 100'000;
    for (std::size_t index = 0; index < schedule.due.size(); ++index) {
      const Trade trade{.ts_event = schedule.due[index], .seq = index};
      const std::uint32_t port = schedule.port[index];
      while (ticks() < origin + trade.ts_event) {
      }
      while (!path.try_push(port, trade)) {
      }
    }
    path.close();
    start = origin;
  };
  const auto consume = [&] {
    const std::span<std::int64_t> times = emitted;
    std::size_t next = 0;
    bool in_order = true;
    while (!path.done()) {
      path.poll([&](const Trade& trade) {
        times[std::min(next, times.size() - 1)] = ticks();
        in_order &= trade.seq == next++;
      });
    }
    whole = in_order && next == times.size();
  };
  run_on_two_cores(produce, consume);
  if (!whole) {
    throw std::runtime_error("the output was not the input, whole and in order");
  }
  for (std::int64_t& time : emitted) {
    time -= start;
  }
  return emitted;
}

/// The floor for any path: one cache line that carries a count and merges nothing.
class BareLine {
 public:
  /// Lines differ in their distance from the two cores, so each run should pick another.
  explicit BareLine(std::size_t pick) : lines_(64), line_(&lines_[pick % lines_.size()].count) {}

  bool try_push(std::uint32_t /*port*/, const Trade& trade) noexcept {
    pushed_ = trade.seq + 1;
    line_->store(pushed_, std::memory_order_relaxed);
    return true;
  }
  void close() noexcept { line_->store(pushed_ | closed_bit, std::memory_order_relaxed); }

  template <class Sink>
  void poll(Sink&& sink) {
    const std::uint64_t line = line_->load(std::memory_order_relaxed);
    while (seen_ < (line & ~closed_bit)) {
      sink(Trade{.seq = seen_++});
    }
    done_ = (line & closed_bit) != 0;
  }
  [[nodiscard]] bool done() const noexcept { return done_; }

 private:
  static constexpr std::uint64_t closed_bit = std::uint64_t{1} << 63U;

  struct alignas(2 * cache_line) Line {
    std::atomic<std::uint64_t> count{0};
  };

  std::vector<Line> lines_;
  std::atomic<std::uint64_t>* line_;
  alignas(2 * cache_line) std::uint64_t pushed_ = 0;
  alignas(2 * cache_line) std::uint64_t seen_ = 0;
  bool done_ = false;
};

}  // namespace tapeline::perf
