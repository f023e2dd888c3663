#pragma once

#include <deque>

#include <tapeline/market/generate.hpp>

#include "perf/market/src/output.hpp"
#include "perf/market/src/stream.hpp"

namespace tapeline::market {

/// Writes the options, the totals and each finished stream as JSON.
void write_manifest(OutputFile& file, const MarketOptions& options, const Generated& totals,
                    const std::deque<Stream>& streams);

}  // namespace tapeline::market
