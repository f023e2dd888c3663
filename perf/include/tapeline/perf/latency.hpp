#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include <tapeline/core/histogram.hpp>

namespace tapeline::perf {

/// In nanoseconds, over any number of rounds.
struct Latency {
  /// Adds the trades that have a `releasable` time, less the first hundredth, which warm the
  /// caches. Times are in ticks. Returns the exact median of the engine's time, if there were any.
  std::optional<double> add(std::span<const std::int64_t> due,
                            std::span<const std::int64_t> releasable,
                            std::span<const std::int64_t> emitted, double nanoseconds_a_tick);

  Histogram total;   ///< From the scheduled send time to the sink.
  Histogram wait;    ///< The part spent waiting for other feeds, which no engine can avoid.
  Histogram engine;  ///< The rest: from releasable to emitted.
};

}  // namespace tapeline::perf
