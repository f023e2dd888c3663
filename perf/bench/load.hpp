#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "rig/schedule.hpp"

namespace tapeline::perf {

/// When a recording's trades came, in that order, and on which feeds.
struct Timing {
  struct Arrival {
    std::int64_t time = 0;  ///< Nanoseconds.
    std::uint32_t feed = 0;
  };

  std::size_t feeds = 0;
  std::vector<Arrival> arrivals{};  ///< Not all at one time.
};

struct LoadShape {
  std::size_t ports = 2;  ///< That speak. With a timing, they are its feeds.
  std::size_t burst = 1;
  bool has_quiet_feed = false;  ///< One more port, which never speaks.
  std::optional<Timing> timing{};
};

/// Deals out schedules, each different from the last.
class Load {
 public:
  /// The shape must outlive it.
  explicit Load(const LoadShape& shape) noexcept;

  [[nodiscard]] std::size_t ports() const noexcept;
  /// The timing's own trades a second, with its long pauses cut.
  [[nodiscard]] double recorded_rate() const noexcept { return recorded_rate_; }
  /// A timing goes round and round, stretched so that its mean is `rate`.
  [[nodiscard]] Schedule next(std::size_t trades, double rate);

  /// Threads that spin are no colder after a longer pause than after this one.
  static constexpr std::chrono::milliseconds longest_pause{10};

 private:
  const LoadShape* shape_;
  std::uint64_t seed_ = 0;
  std::size_t position_ = 0;
  double recorded_rate_ = 0;
};

}  // namespace tapeline::perf
