#pragma once

#include <deque>

#include <tapeline/perf/market.hpp>

#include "perf/market/output.hpp"
#include "perf/market/stream.hpp"

namespace tapeline::market {

/// Writes the options, the totals and each finished stream as JSON.
void write_manifest(OutputFile& file, const MarketOptions& options, const Generated& totals,
                    const std::deque<Stream>& streams);

}  // namespace tapeline::market
