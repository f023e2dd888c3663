#pragma once

#include <functional>
#include <stdexcept>

namespace tapeline::perf {

struct TooFewCores : std::runtime_error {
  TooFewCores() : runtime_error("this measurement needs two cores; allow the process another") {}
};

/// Runs each function on its own physical core, placed as the engine places its threads. They
/// start together, and the call returns the nanoseconds that the consumer took.
/// Throws TooFewCores if the process is allowed only one.
double run_on_two_cores(const std::function<void()>& producer,
                        const std::function<void()>& consumer);

/// The time that one cache line takes to cross between those cores just now, in nanoseconds.
[[nodiscard]] double probe_cache_line();

}  // namespace tapeline::perf
