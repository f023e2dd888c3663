#pragma once

#include <cstdint>

namespace tapeline::feeds::values {

inline constexpr std::int64_t nanos_per_second = 1'000'000'000;
inline constexpr std::int64_t seconds_per_day = 86'400;

/// Why a text is not a time. It is finer than a Fault, because each has its own advice.
enum class Cause : std::uint8_t {
  none,
  empty,
  not_a_time,
  not_a_date,
  other_kind,
  no_such_date,
  no_such_clock,
  leap_second,
  cut_hours,
  too_precise,
  overflow,
  ambiguous_order,
  other_order,
  short_year,
  unknown_century,
  zone_abbreviation,
  unknown_zone,
  repeated,
  skipped,
  ambiguous_mark,
  other_unit,
  lost_digits,
  fraction_of_count,
  unknown_clock_unit,
  epoch_or_digits,
  outside_day,
  serial_date,
  date_with_clock,
};

struct Reading {
  std::int64_t value = 0;
  Cause cause = Cause::none;
  bool of_date = false;  ///< The cause lies in the date beside the time.

  [[nodiscard]] constexpr bool ok() const noexcept { return cause == Cause::none; }
};

[[nodiscard]] constexpr std::int64_t floor_divide(std::int64_t value,
                                                  std::int64_t divisor) noexcept {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

/// Nanoseconds since 1970, `nanos` (not negative) after `seconds`.
[[nodiscard]] inline Reading instant_at(std::int64_t seconds, std::int64_t nanos) noexcept {
  seconds += nanos / nanos_per_second;
  nanos %= nanos_per_second;
  if (seconds < 0) {
    // Counting back from the next second reaches the earliest instant without overflowing.
    ++seconds;
    nanos -= nanos_per_second;
  }
  std::int64_t value = 0;
  if (__builtin_mul_overflow(seconds, nanos_per_second, &value) ||
      __builtin_add_overflow(value, nanos, &value)) {
    return {.cause = Cause::overflow};
  }
  return {.value = value};
}

}  // namespace tapeline::feeds::values
