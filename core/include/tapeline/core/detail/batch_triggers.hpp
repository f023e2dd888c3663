#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <limits>
#include <optional>
#include <stdexcept>
#include <utility>

#include <tapeline/core/batch_options.hpp>
#include <tapeline/core/detail/merge/keys.hpp>

namespace tapeline::detail {

/// Says when a sink's batch is due. It reads no clock: records count as arriving at the next poll.
class BatchTriggers {
 public:
  /// Throws std::invalid_argument.
  explicit BatchTriggers(const BatchOptions& options)
      : most_records_(options.records.value_or(no_limit)),
        most_bytes_(options.bytes.value_or(no_limit)),
        age_(options.age.value_or(never)),
        idle_(options.idle.value_or(never)) {
    if (most_records_ == 0 || most_bytes_ == 0 || std::min(age_, idle_).count() < 0) {
      throw std::invalid_argument(
          "a batch's records and bytes must be above 0, and its times 0 or more");
    }
  }

  void add(std::size_t records, std::size_t bytes) noexcept {
    records_ += records;
    bytes_ += bytes;
  }
  /// Starts the next batch.
  void reset() noexcept {
    records_ = bytes_ = records_at_poll_ = 0;
    old_at_ = idle_at_ = never;
  }

  [[nodiscard]] std::size_t records() const noexcept { return records_; }
  [[nodiscard]] bool is_full() const noexcept {
    return records_ >= most_records_ || bytes_ >= most_bytes_;
  }
  /// While it is not full.
  [[nodiscard]] std::size_t records_left() const noexcept { return most_records_ - records_; }
  [[nodiscard]] std::size_t bytes_left() const noexcept { return most_bytes_ - bytes_; }

  /// Call it on every poll.
  [[nodiscard]] bool is_due(std::chrono::nanoseconds now) noexcept {
    if (std::exchange(records_at_poll_, records_) != records_) {
      idle_at_ = never;
    }
    // On every poll, since a live run's clock is UTC, which may be set back.
    if (records_ > 0) {
      old_at_ = std::min(old_at_, after(now, age_));
      idle_at_ = std::min(idle_at_, after(now, idle_));
    }
    return is_full() || (records_ > 0 && now >= deadline());
  }
  /// For the poll's Step.
  [[nodiscard]] std::chrono::nanoseconds deadline() const noexcept {
    return std::min(old_at_, idle_at_);
  }

 private:
  static constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max();
  static constexpr std::chrono::nanoseconds never = std::chrono::nanoseconds::max();

  static std::chrono::nanoseconds after(std::chrono::nanoseconds now,
                                        std::chrono::nanoseconds wait) noexcept {
    return wait == never ? never : saturating_add(now, wait);
  }

  std::size_t most_records_;
  std::size_t most_bytes_;
  std::chrono::nanoseconds age_;
  std::chrono::nanoseconds idle_;
  std::size_t records_ = 0;
  std::size_t bytes_ = 0;
  std::size_t records_at_poll_ = 0;
  std::chrono::nanoseconds old_at_ = never;
  std::chrono::nanoseconds idle_at_ = never;
};

}  // namespace tapeline::detail
