#pragma once

// When a captured stream's messages came, and how long each of its lines took to bring them.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include <tapeline/feeds/address.hpp>

namespace tapeline::engine {

/// In nanoseconds. The two ends are exact, and the rest are within 1%.
struct Distribution {
  std::uint64_t count = 0;  ///< With none, the rest mean nothing.
  std::int64_t min = 0;
  std::int64_t p50 = 0;
  std::int64_t p90 = 0;
  std::int64_t p99 = 0;
  std::int64_t p999 = 0;
  std::int64_t max = 0;
};

/// A stream's traffic in one interval. Copies from a second line are not counted.
struct TrafficInterval {
  std::uint64_t messages = 0;
  std::uint64_t busiest_millisecond = 0;  ///< How many messages that had.
  double missing = 0;                     ///< In the gaps that were revealed in it.

  TrafficInterval& operator+=(const TrafficInterval& other) noexcept {
    messages += other.messages;
    busiest_millisecond = std::max(busiest_millisecond, other.busiest_millisecond);
    missing += other.missing;
    return *this;
  }
};

/// A line's delays in one interval, in nanoseconds.
struct DelayInterval {
  std::uint64_t count = 0;
  double sum = 0;
  std::int64_t max = std::numeric_limits<std::int64_t>::min();

  DelayInterval& operator+=(const DelayInterval& other) noexcept {
    count += other.count;
    sum += other.sum;
    max = std::max(max, other.max);
    return *this;
  }
};

struct LineTiming {
  feeds::Address address{};
  /// Of each message, from the venue's time to its receipt. It is negative if the capture's clock
  /// is behind the venue's by more than the true delay.
  Distribution delay{};
  std::uint64_t paired = 0;  ///< Messages that came on this line and on another.
  /// Of those that came here first, the time until the next copy. A tie is nobody's lead.
  Distribution lead{};
  std::vector<DelayInterval> delays{};

  [[nodiscard]] std::optional<double> lead_share() const noexcept {
    return paired == 0
               ? std::nullopt
               : std::optional(static_cast<double>(lead.count) / static_cast<double>(paired));
  }
};

struct StreamTiming {
  /// If not, delays are from each message's event time.
  bool has_send_times = false;
  std::vector<LineTiming> lines{};  ///< By address.
  /// The most messages in one millisecond, and in one second, of the clock.
  std::uint64_t busiest_millisecond = 0;
  std::uint64_t busiest_second = 0;

  /// The intervals of `traffic` and of each line's `delays`, in nanoseconds. All the streams of
  /// one survey have the same, and none if no message has a receive time.
  std::int64_t start = 0;
  std::int64_t interval = 0;
  std::vector<TrafficInterval> traffic{};
};

}  // namespace tapeline::engine
