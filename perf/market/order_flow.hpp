#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include <tapeline/perf/market.hpp>

#include "perf/market/equity_feed.hpp"
#include "perf/market/exchange.hpp"
#include "perf/market/listings.hpp"
#include "perf/market/random.hpp"

namespace tapeline::market {

/// An equity venue whose book grows to `live_orders` and stays near it. Its trades move the prices
/// of `listings`, and its orders follow them.
///
/// Its book never locks or crosses itself. It may lock another venue's, but never crosses it or
/// trades through it.
[[nodiscard]] std::unique_ptr<Exchange> make_order_flow(Venue venue,
                                                        std::unique_ptr<EquityFeed> feed,
                                                        std::span<Listing> listings,
                                                        std::size_t live_orders, Random random);

}  // namespace tapeline::market
