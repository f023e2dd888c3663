#include "feeds/wire/capture/tick_scale.hpp"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "feeds/wire/capture/layout.hpp"

namespace tapeline::feeds {
namespace {

// NOLINTNEXTLINE(modernize-use-using): __extension__ cannot precede an alias in every compiler
__extension__ typedef __int128 Wide;

constexpr std::int64_t earliest = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t latest = std::numeric_limits<std::int64_t>::max();

Wide power(unsigned base, unsigned exponent) noexcept {
  Wide result = 1;
  for (; exponent > 0; --exponent) {
    result *= base;
  }
  return result;
}

}  // namespace

TickScale::TickScale(std::uint8_t resolution, std::int64_t offset_seconds) noexcept
    : offset_seconds_(offset_seconds),
      binary_((resolution & 0x80U) != 0),
      exponent_(resolution & 0x7fU) {
  if (binary_) {
    multiplier_ = nanoseconds_per_second;
  } else if (exponent_ <= nanoseconds) {
    multiplier_ = static_cast<std::uint64_t>(power(10, nanoseconds - exponent_));
    plain_below_ = offset_seconds == 0 ? latest / multiplier_ : 0;
  }
}

TickScale::Time TickScale::wide_time_of(std::uint64_t ticks) const noexcept {
  // The product is below 2^94, so any divisor above these caps would give the same 0.
  const Wide product = Wide{ticks} * multiplier_;
  const Wide divisor = binary_ ? Wide{1} << std::min(exponent_, 100U)
                               : power(10, std::clamp(exponent_, 9U, 39U) - 9);
  const Wide time = product / divisor + Wide{offset_seconds_} * nanoseconds_per_second;
  return {.value = static_cast<std::int64_t>(time),
          .in_range = time >= earliest && time <= latest,
          .exact = product % divisor == 0};
}

std::string TickScale::unit() const {
  if (binary_) {
    return fmt::format("2^-{} s", exponent_);
  }
  switch (exponent_) {
    case 0:
      return "seconds";
    case 3:
      return "milliseconds";
    case microseconds:
      return "microseconds";
    case nanoseconds:
      return "nanoseconds";
    case 12:
      return "picoseconds";
    default:
      return fmt::format("10^-{} s", exponent_);
  }
}

}  // namespace tapeline::feeds
