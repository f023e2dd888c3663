#pragma once

#include <algorithm>
#include <cstddef>

namespace tapeline::feeds {

/// How much a window holds, and how much it admits in one step.
class WindowSize {
 public:
  /// It holds this many however long their text is.
  static constexpr std::size_t fewest_records = 2;

  /// `share` is the input's part of the memory budget.
  WindowSize(std::size_t share, bool start_widest) noexcept
      : widest_(std::clamp(share / 256, narrowest, 64 * kib)),
        text_(std::clamp(share / 4, 64 * kib, 8192 * kib)),
        records_(start_widest ? widest_ : narrowest) {}

  [[nodiscard]] std::size_t records() const noexcept { return records_; }
  [[nodiscard]] std::size_t text() const noexcept { return text_; }

  /// A step may move every record held, so steps grow with the window.
  [[nodiscard]] std::size_t step_records() const noexcept {
    return std::max(records_ / 8, std::min(narrowest, widest_ / 4));
  }
  [[nodiscard]] std::size_t step_text() const noexcept { return text_ / 8; }

  /// Room for the window to slide in, so that it is seldom moved back to the start.
  [[nodiscard]] std::size_t buffer_records() const noexcept {
    return records_ + std::max(records_, std::min(4 * narrowest, widest_));
  }

  /// A record has arrived `depth` places late. Widening costs only cache, and a window that is too
  /// narrow costs a restart, so the first sign of disorder widens it a lot.
  void widen_for(std::size_t depth) noexcept {
    records_ = std::min(widest_, std::max({records_, 8 * depth, 8 * kib}));
  }

 private:
  static constexpr std::size_t kib = 1024;
  /// With their text, this many for each of several inputs stay in L2.
  static constexpr std::size_t narrowest = 256;

  std::size_t widest_;
  std::size_t text_;
  std::size_t records_;
};

}  // namespace tapeline::feeds
