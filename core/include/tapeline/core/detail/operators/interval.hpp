#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <stdexcept>

namespace tapeline::detail {

/// The stretch between two multiples of a length that time has reached. At first it is before all.
class Interval {
 public:
  /// Throws std::invalid_argument.
  explicit Interval(std::chrono::nanoseconds length) : length_(length.count()) {
    if (length_ <= 0) {
      throw std::invalid_argument("an interval must be above 0");
    }
  }

  [[nodiscard]] std::int64_t start() const noexcept { return start_; }
  [[nodiscard]] bool ends_before(std::int64_t time) const noexcept { return time > last_; }

  /// Moves to the one that holds `time`. Those at the two ends of time are cut short.
  void move_to(std::int64_t time) noexcept {
    const std::int64_t remainder = time % length_;
    const std::int64_t past_start = remainder < 0 ? remainder + length_ : remainder;
    if (__builtin_sub_overflow(time, past_start, &start_)) {
      start_ = Limits::min();
    }
    if (__builtin_add_overflow(time, length_ - 1 - past_start, &last_)) {
      last_ = Limits::max();
    }
  }

 private:
  using Limits = std::numeric_limits<std::int64_t>;

  std::int64_t length_;
  std::int64_t start_ = Limits::min();
  std::int64_t last_ = Limits::min();
};

}  // namespace tapeline::detail
