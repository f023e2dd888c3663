#pragma once

#include <chrono>
#include <vector>

#include <tapeline/pinning/host_check.hpp>

namespace tapeline::perf {

/// Jitter and core-to-core latency, on up to eight of `cpus`. It spins on each for `duration`.
[[nodiscard]] std::vector<HostCheck> probe_host(std::vector<unsigned> cpus,
                                                std::chrono::nanoseconds duration);

}  // namespace tapeline::perf
