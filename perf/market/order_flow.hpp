#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "perf/market/equity_feed.hpp"
#include "perf/market/exchange.hpp"
#include "perf/market/listings.hpp"
#include "perf/market/random.hpp"

namespace tapeline::market {

/// An equity venue whose book grows to `live_orders` and stays near it. Its trades move the prices
/// of `listings`. Nothing is matched, so a book may cross.
[[nodiscard]] std::unique_ptr<Exchange> make_order_flow(std::unique_ptr<EquityFeed> feed,
                                                        std::span<Listing> listings,
                                                        std::size_t live_orders, Random random);

}  // namespace tapeline::market
