#pragma once

#include <string>
#include <vector>

#include <tapeline/pinning/host_check.hpp>

#include "bench/result_text.hpp"

namespace tapeline::cli {

[[nodiscard]] std::string bench_json(const BenchReport& report);
/// From a file that holds what bench_json() gave. Throws if it does not.
[[nodiscard]] Baseline read_baseline(const std::string& path);

[[nodiscard]] std::string doctor_json(const std::vector<HostCheck>& checks);

}  // namespace tapeline::cli
