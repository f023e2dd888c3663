#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tapeline::perf {

/// When each trade is due and on which port. It is fixed before the run and never slips, so a
/// stall shows in every trade that it delays.
struct Schedule {
  /// Evenly spaced trades, each on a random port.
  static Schedule even(std::size_t trades, std::size_t ports, double ticks_apart,
                       std::uint64_t seed);

  std::size_t ports = 0;
  std::vector<std::int64_t> due;  ///< In ticks from the start; also the trades' keys.
  std::vector<std::uint32_t> port;
};

/// For each trade, when every other port has been due to send a later one, so that a perfect
/// merge could release it. The last few wait for the close, which is due with the last trade.
[[nodiscard]] std::vector<std::int64_t> releasable_times(const Schedule& schedule);

/// In nanoseconds, and exact: the nearest rank among all the samples.
struct Percentiles {
  /// `samples` must not be empty.
  static Percentiles of(std::vector<double> samples);

  double p50 = 0;
  double p90 = 0;
  double p99 = 0;
  double p999 = 0;
  double max = 0;
};

struct Latency {
  Percentiles total;   ///< From the scheduled send time to the sink.
  Percentiles wait;    ///< The part spent waiting for other feeds, which no engine can avoid.
  Percentiles engine;  ///< The rest: from releasable to emitted.
};

/// All times are in ticks from the start.
[[nodiscard]] Latency summarise(std::span<const std::int64_t> due,
                                std::span<const std::int64_t> releasable,
                                std::span<const std::int64_t> emitted, double nanoseconds_a_tick);

}  // namespace tapeline::perf
