#pragma once

#include <compare>
#include <cstdint>
#include <limits>

namespace tapeline::feeds {

/// The place of a message in its stream. An epoch is one run of numbers: each reset or new session
/// begins another.
struct Position {
  std::uint64_t epoch = 0;
  std::uint64_t sequence = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 in a defaulted comparison
  friend constexpr auto operator<=>(const Position&, const Position&) = default;
};

inline constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

/// `time` plus a `wait` that is not negative. Times come off the wire, so the sum may not fit.
[[nodiscard]] constexpr std::int64_t after(std::int64_t time, std::int64_t wait) noexcept {
  return time > never - wait ? never : time + wait;
}

}  // namespace tapeline::feeds
