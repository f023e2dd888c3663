#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <tapeline/pinning/plan.hpp>

#include "engine/graph/wiring.hpp"

namespace tapeline::job {

/// By region.
[[nodiscard]] std::vector<std::size_t> widths_of(const Job& job);
[[nodiscard]] RunOptions run_options_of(const Job& job);

/// The index of a region that can be given this width before the job starts. Throws ResizeError.
[[nodiscard]] std::size_t check_new_width(const Wiring& wiring, std::vector<std::size_t> widths,
                                          const std::string& region, std::size_t width);

}  // namespace tapeline::job
