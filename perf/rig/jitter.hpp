#pragma once

#include <chrono>

namespace tapeline::perf {

/// How often a spinning thread was kept from running for a microsecond or more.
struct Jitter {
  double stalls_a_second = 0;
  double share_lost = 0;
  std::chrono::nanoseconds median{};
  std::chrono::nanoseconds longest{};
};

/// Spins on that CPU for that long, reading the clock.
[[nodiscard]] Jitter measure_jitter(unsigned cpu, std::chrono::nanoseconds duration);

}  // namespace tapeline::perf
