#pragma once

#include <string>
#include <vector>

#include <tapeline/core/quote.hpp>
#include <tapeline/engine/job_settings.hpp>
#include <tapeline/engine/progress.hpp>
#include <tapeline/engine/report.hpp>

namespace tapeline::engine {

/// One venue's book of a symbol. That of a feed of quotes has only its top.
struct Ladder {
  std::string venue;
  std::int64_t ts_event = 0;       ///< Of its last change.
  std::vector<PriceLevel> bids{};  ///< From the best.
  std::vector<PriceLevel> asks{};
  bool is_stale = false;
  bool is_halted = false;
};

struct Ladders {
  std::vector<Ladder> venues;  ///< By name.
  Report report;
};

/// The books of the job's one symbol, as the events before its `to` left them. Throws as Job::run.
[[nodiscard]] Ladders ladders_of(JobSettings settings, Progress& progress);

}  // namespace tapeline::engine
