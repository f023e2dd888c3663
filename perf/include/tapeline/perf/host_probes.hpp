#pragma once

#include <chrono>
#include <string>
#include <vector>

#include <tapeline/pinning/host_check.hpp>

namespace tapeline::perf {

/// Jitter and core-to-core latency, on up to eight of `cpus`. It spins on each for `duration`.
[[nodiscard]] std::vector<HostCheck> probe_host(std::vector<unsigned> cpus,
                                                std::chrono::nanoseconds duration);

/// The cards' rings and coalescing, multicast, the clock and XDP. With no interfaces, it takes all
/// that are up. Throws std::invalid_argument for one that is not there.
[[nodiscard]] std::vector<HostCheck> probe_network(std::vector<std::string> interfaces);

/// "ok", "change" or "unknown".
[[nodiscard]] std::string verdict_of(const HostCheck& check);
/// What `tapeline doctor --json` writes.
[[nodiscard]] std::string as_json(const std::vector<HostCheck>& checks);

}  // namespace tapeline::perf
