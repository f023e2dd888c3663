#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <tapeline/perf/schedule.hpp>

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

struct Round {
  std::size_t number = 0;
  std::size_t of = 1;
};

inline constexpr std::size_t most_in_a_round = 4'000'000;

/// Deals out schedules, each different from the last.
class Load {
 public:
  /// The shape must outlive it.
  explicit Load(const LoadShape& shape) noexcept;

  [[nodiscard]] std::size_t ports() const noexcept;
  /// The timing's own trades a second, with its long pauses cut.
  [[nodiscard]] double recorded_rate() const noexcept { return recorded_rate_; }
  /// A timing is stretched so that its mean is `rate`. Its rounds then last as long as `trades`
  /// would on average, and are spread evenly over it, or go round and round if it is too short.
  [[nodiscard]] Schedule next(std::size_t trades, double rate, Round round);

  /// Threads that spin are no colder after a longer pause than after this one.
  static constexpr std::chrono::milliseconds longest_pause{10};

 private:
  [[nodiscard]] Schedule next_window(std::size_t trades, double rate, Round round);
  void advance() noexcept;

  const LoadShape* shape_;
  std::uint64_t seed_ = 0;
  std::size_t position_ = 0;
  double time_ = 0;  // Of the arrival at that position, in nanoseconds.
  double recorded_rate_ = 0;
};

}  // namespace tapeline::perf
