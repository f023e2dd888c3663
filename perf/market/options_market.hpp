#pragma once

#include <chrono>
#include <memory>
#include <span>

#include "perf/market/clock.hpp"
#include "perf/market/exchange.hpp"
#include "perf/market/listings.hpp"
#include "perf/market/random.hpp"
#include "perf/market/stream.hpp"

namespace tapeline::market {

/// PHLX, whose underlyings take turns between a channel of Trade Feed 2.1 and one of TOPO 3.3.
/// These carry no orders, so every event is a trade or a bust. TOPO's quotes are extra: it quotes
/// each option at the start, and some again after each trade.
[[nodiscard]] std::unique_ptr<Exchange> make_options_market(std::span<const Listing> listings,
                                                            std::chrono::sys_days date,
                                                            const Clock& clock, Stream& trade_feed,
                                                            Stream& topo, Random random);

}  // namespace tapeline::market
