#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include <tapeline/core/counters.hpp>
#include <tapeline/core/status.hpp>
#include <tapeline/core/trade.hpp>

#include "simulation/pipeline/venues.hpp"

namespace tapeline::simulation::pipeline {

/// What the channels of the region keep.
[[nodiscard]] inline bool is_kept(const Trade& trade) { return trade.trade_id % 5 != 0; }

/// All that could be seen of a run.
struct Outcome {
  struct Line {
    Trade trade;
    std::uint32_t venue;
    std::string symbol;
  };
  struct OfVenue {
    std::vector<Status> gaps{};
    std::vector<std::string> losses{};
    std::uint64_t missing = 0;
    std::uint64_t recovered = 0;
    std::uint64_t restarts = 0;
  };

  bool has_hold = false;
  bool host_clock_jumps = false;
  std::vector<Line> merged{};
  std::vector<Trade> sent{};  ///< By the batcher, in the batches that were accepted.
  std::size_t sent_before_stop = 0;
  std::size_t retries = 0;
  std::vector<OfVenue> venues{};
  Ledger ledger{};
  std::uint64_t late = 0;
  std::vector<Status> losses{};  ///< Those that reached the sink, as records.
};

/// Steps the real sockets' readers, arbiters, decoders, merge, region and batcher through the
/// market's day, on a fake clock. Throws Violation if they do not end.
[[nodiscard]] Outcome run(const Market& market, Random& random, std::ostream* log = nullptr);

}  // namespace tapeline::simulation::pipeline
