#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <tapeline/engine/stream_timing.hpp>
#include <tapeline/perf/page.hpp>

namespace tapeline::cli {

/// The traffic of one stream or of several, which must have at least one interval.
struct Traffic {
  struct Delays {
    std::string name;
    std::vector<engine::DelayInterval> intervals;
  };

  std::int64_t start = 0;
  std::int64_t interval = 0;
  std::vector<engine::TrafficInterval> intervals{};
  std::vector<Delays> lines{};
};

/// Its message rate, bursts, delay and gaps, one above the other on the same times.
void add_traffic_plots(perf::Page& page, const Traffic& traffic);

}  // namespace tapeline::cli
