#pragma once

#include <cstdint>
#include <string>

namespace tapeline::feeds {

/// Turns the ticks of a pcapng interface's clock into nanoseconds since 1970.
class TickScale {
 public:
  static constexpr std::uint8_t microseconds = 6;
  static constexpr std::uint8_t nanoseconds = 9;

  struct Time {
    std::int64_t value = 0;
    bool in_range = true;
    bool exact = true;  ///< If not, it was rounded down.
  };

  /// The values of the options if_tsresol and if_tsoffset.
  explicit TickScale(std::uint8_t resolution = microseconds,
                     std::int64_t offset_seconds = 0) noexcept;

  [[nodiscard]] Time time_of(std::uint64_t ticks) const noexcept {
    if (ticks < plain_below_) [[likely]] {
      return {static_cast<std::int64_t>(ticks * multiplier_)};
    }
    return wide_time_of(ticks);
  }

  /// Such as "microseconds" or "2^-20 s".
  [[nodiscard]] std::string unit() const;

 private:
  [[nodiscard]] Time wide_time_of(std::uint64_t ticks) const noexcept;

  std::uint64_t plain_below_ = 0;  // Fewer ticks than this need only the multiplier.
  std::uint64_t multiplier_ = 1;
  std::int64_t offset_seconds_;
  bool binary_;
  unsigned exponent_;
};

}  // namespace tapeline::feeds
