#pragma once

#include <atomic>
#include <functional>
#include <stdexcept>
#include <vector>

namespace tapeline::perf {

struct TooFewCores : std::runtime_error {
  TooFewCores()
      : runtime_error(
            "this measurement needs two cores, since both of its threads spin. Allow the process "
            "another with taskset or the container's cpuset.") {}
};

/// As the OS numbers them.
struct TwoCores {
  /// Where the engine would put two busy threads that talk to each other. Throws TooFewCores.
  [[nodiscard]] static const TwoCores& usual();

  unsigned producer = 0;
  /// It starts on the first. A graph may spread over them all.
  std::vector<unsigned> consumer{};
};

/// Keeps the calling thread to these CPUs. Throws std::runtime_error if it is not allowed them.
void pin_to(const std::vector<unsigned>& cpus);

/// Starts the two functions together, and returns the nanoseconds that the consumer took. If one
/// throws, `failed` is set so that the other can stop waiting for it, and the call rethrows.
double run_on_two_cores(const std::function<void()>& producer,
                        const std::function<void()>& consumer,
                        const TwoCores& cores = TwoCores::usual(),
                        std::atomic<bool>* failed = nullptr);

/// The time that one cache line takes to cross between the cores just now, in nanoseconds.
[[nodiscard]] double probe_cache_line(const TwoCores& cores = TwoCores::usual());

/// Cores under one L3 pass a line in well under this, and others in well over it.
inline constexpr double distant_crossing = 140;

}  // namespace tapeline::perf
