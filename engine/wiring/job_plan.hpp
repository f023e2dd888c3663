#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <tapeline/pinning/plan.hpp>

#include "engine/wiring/wiring.hpp"

namespace tapeline::engine {

/// As Job::plan().
[[nodiscard]] GraphPlan plan_job(const JobGraph& job, const std::string& topology = {});

/// By region.
[[nodiscard]] std::vector<std::size_t> widths_of(const JobGraph& job);
[[nodiscard]] RunOptions run_options_of(const JobGraph& job);

/// The index of a region that can be given this width before the job starts. Throws ResizeError.
[[nodiscard]] std::size_t check_new_width(const Wiring& wiring, std::vector<std::size_t> widths,
                                          const std::string& region, std::size_t width);

}  // namespace tapeline::engine
