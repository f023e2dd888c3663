#pragma once

#include <string>

#include <tapeline/perf/plot.hpp>

#include "bench/result_text.hpp"

namespace tapeline::cli {

[[nodiscard]] perf::Plot percentile_plot(const BenchReport& report, const LatencyPart& part);
/// The report must have several counts of ports.
[[nodiscard]] perf::Plot ports_plot(const BenchReport& report);

[[nodiscard]] std::string bench_page(const BenchReport& report);

}  // namespace tapeline::cli
