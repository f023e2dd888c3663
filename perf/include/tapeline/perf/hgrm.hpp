#pragma once

#include <string>

#include <tapeline/core/histogram.hpp>

namespace tapeline::perf {

/// Nanoseconds as HdrHistogram's percentile distribution, in microseconds, for its plotters.
[[nodiscard]] std::string as_hgrm(const Histogram& nanoseconds);

}  // namespace tapeline::perf
