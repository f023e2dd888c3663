#include "perf/rig/jitter.hpp"

#include <cmath>
#include <future>

#include <tapeline/core/histogram.hpp>
#include <tapeline/perf/ticks.hpp>
#include <tapeline/perf/two_cores.hpp>

namespace tapeline::perf {

Jitter measure_jitter(unsigned cpu, std::chrono::nanoseconds duration) {
  const std::int64_t shortest = ticks_in(std::chrono::microseconds(1));
  const std::int64_t length = ticks_in(duration);
  Histogram stalls;
  std::int64_t elapsed = 0;
  std::async(std::launch::async, [&] {
    pin_to({cpu});
    const std::int64_t start = ticks();
    for (std::int64_t last = start; elapsed <= length; elapsed = last - start) {
      const std::int64_t gap = ticks() - last;
      if (gap >= shortest) {
        stalls.add(gap);
      }
      last += gap;
    }
  }).get();
  const auto in_time = [](std::int64_t count) {
    return std::chrono::nanoseconds(
        std::llround(static_cast<double>(count) * nanoseconds_a_tick()));
  };
  const auto count = static_cast<double>(stalls.count());
  return {count / std::chrono::duration<double>(in_time(elapsed)).count(),
          count * stalls.mean() / static_cast<double>(elapsed), in_time(stalls.quantile(0.5)),
          in_time(stalls.greatest())};
}

}  // namespace tapeline::perf
