#pragma once

#include <string>

#include <tapeline/core/detail/histogram.hpp>

namespace tapeline::perf {

/// Nanoseconds as HdrHistogram's percentile distribution, in microseconds, for its plotters.
[[nodiscard]] std::string as_hgrm(const detail::Histogram& nanoseconds);

}  // namespace tapeline::perf
