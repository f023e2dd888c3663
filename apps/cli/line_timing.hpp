#pragma once

// Each line's delay and lead in words, for `inspect` and `advise`.

#include <string>

#include <tapeline/engine/stream_timing.hpp>
#include <tapeline/perf/text.hpp>

namespace tapeline::cli {

/// Each is empty if nothing was measured.
[[nodiscard]] std::string describe_delay(const engine::StreamTiming& stream,
                                         const engine::LineTiming& line);
[[nodiscard]] std::string describe_lead(const engine::LineTiming& line);

/// After its header, each has a row for every line that was measured.
struct LineTables {
  void add(const engine::StreamTiming& stream);

  perf::TextRows delays{{"line", "from", "min", "p50", "p90", "p99", "p99.9", "max"}};
  perf::TextRows leads{{"line", "paired", "ahead", "by p50", "p90", "p99", "p99.9", "max"}};
};

}  // namespace tapeline::cli
