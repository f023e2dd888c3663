#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <tapeline/core/trade.hpp>

namespace tapeline::perf {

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
