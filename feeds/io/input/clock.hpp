#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>

namespace tapeline::feeds {

/// Nanoseconds UTC, on the clock that the kernel stamps datagrams with.
[[nodiscard]] inline std::int64_t utc_now() noexcept {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// A seed for a hash table, which no feed can know. It costs no system call.
[[nodiscard]] inline std::uint64_t unguessable() noexcept {
  const int on_the_stack = 0;
  return std::hash<const void*>()(&on_the_stack) ^ static_cast<std::uint64_t>(utc_now());
}

/// Feeds send a heartbeat every second, so one that is silent for this long is dead.
inline constexpr std::chrono::nanoseconds usual_silence = std::chrono::seconds(3);

inline constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

/// `time` plus a `wait` that is not negative. Times come off the wire, so the sum may not fit.
[[nodiscard]] constexpr std::int64_t after(std::int64_t time, std::int64_t wait) noexcept {
  return time > never - wait ? never : time + wait;
}

}  // namespace tapeline::feeds
