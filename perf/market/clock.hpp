#pragma once

#include <cstdint>

namespace tapeline::market {

inline constexpr std::int64_t microsecond = 1'000;
inline constexpr std::int64_t millisecond = 1'000'000;
inline constexpr std::int64_t second = 1'000'000'000;

/// The one clock of all venues, in nanoseconds since 1970 UTC. It never goes back.
struct Clock {
  std::int64_t midnight = 0;  ///< In New York.
  std::int64_t now = 0;

  [[nodiscard]] std::int64_t time_of_day() const noexcept { return now - midnight; }
  [[nodiscard]] std::int64_t opening_bell() const noexcept {
    return midnight + (9 * 3600 + 30 * 60) * second;
  }
};

/// What the venues announce, in this order. `open` and `close` follow their auctions.
enum class Phase : std::uint8_t { start, open, close };

}  // namespace tapeline::market
