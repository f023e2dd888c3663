#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace tapeline::engine {

/// Sums over equal intervals of a round length, in fixed memory: as the times spread, neighbouring
/// intervals are added together. Times are nanoseconds from 1970 to 2200.
template <class Sum>
class Timeline {
 public:
  /// About one for each pixel of a plot.
  static constexpr std::int64_t most_intervals = 750;

  /// The reference is valid until the next call.
  [[nodiscard]] Sum& at(std::int64_t time) {
    if (time < current_start_ || time >= current_end_) [[unlikely]] {
      move_to(time);
    }
    return sums_[current_];
  }

  /// Makes it take in these times. `least_interval` may be that of another timeline.
  void cover(std::int64_t from, std::int64_t to, std::int64_t least_interval = 0) {
    if (!sums_.empty()) {
      from = std::min(from, start());
      to = std::max(to, last_start());
    }
    std::int64_t interval = std::max(interval_, least_interval);
    while ((to / interval) - (from / interval) >= most_intervals) {
      interval = next_after(interval);
    }
    const std::int64_t first = from / interval;
    if (interval != interval_ || first != first_) {
      std::vector<Sum> sums(static_cast<std::size_t>((to / interval) - first + 1));
      for (std::int64_t time = start(); const Sum& sum : sums_) {
        sums[static_cast<std::size_t>((time / interval) - first)] += sum;
        time += interval_;
      }
      sums_ = std::move(sums);
    }
    sums_.resize(static_cast<std::size_t>((to / interval) - first + 1));
    first_ = first;
    interval_ = interval;
    current_end_ = current_start_;
  }

  [[nodiscard]] const std::vector<Sum>& sums() const noexcept { return sums_; }
  [[nodiscard]] std::int64_t interval() const noexcept { return interval_; }
  [[nodiscard]] std::int64_t start() const noexcept { return first_ * interval_; }
  [[nodiscard]] std::int64_t last_start() const noexcept {
    return start() + ((std::ssize(sums_) - 1) * interval_);
  }

 private:
  [[gnu::noinline]] void move_to(std::int64_t time) {
    cover(time, time);
    current_ = static_cast<std::size_t>((time / interval_) - first_);
    current_start_ = time - (time % interval_);
    current_end_ = current_start_ + interval_;
  }

  // Each divides the next, so no interval is ever split.
  [[nodiscard]] static std::int64_t next_after(std::int64_t interval) noexcept {
    using namespace std::chrono_literals;
    constexpr std::array<std::chrono::nanoseconds, 17> round{
        2ms, 10ms, 20ms, 100ms, 200ms, 1s, 2s, 10s, 30s, 1min, 2min, 10min, 30min, 1h, 2h, 6h, 24h};
    const auto* const next = std::ranges::upper_bound(round, std::chrono::nanoseconds(interval));
    return next == round.end() ? 2 * interval : next->count();
  }

  std::vector<Sum> sums_;
  std::int64_t interval_ = 1'000'000;
  std::int64_t first_ = 0;  // In intervals since 1970.
  std::size_t current_ = 0;
  std::int64_t current_start_ = 0;
  std::int64_t current_end_ = 0;
};

}  // namespace tapeline::engine
