#pragma once

#include <string>

#include <tapeline/perf/plot.hpp>

#include "bench/result_text.hpp"

namespace tapeline::cli {

[[nodiscard]] perf::Plot percentile_plot(const BenchReport& report, const LatencyPart& part);
[[nodiscard]] std::string bench_page(const BenchReport& report);

}  // namespace tapeline::cli
