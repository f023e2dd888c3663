#pragma once

#include <cstdint>
#include <optional>

#include "feeds/io/input/trade_log.hpp"
#include "feeds/venues/cboe/listings.hpp"
#include "feeds/venues/cboe/orders.hpp"
#include "feeds/venues/cboe/unit_clock.hpp"

namespace tapeline::feeds::cboe {

/// Turns a unit's executions, trades and breaks into trades.
class TimeAndSales {
 public:
  /// All must outlive it.
  TimeAndSales(FeedStream stream, UnitClock& clock, Listings& listings, Orders& orders)
      : stream_(stream), clock_(&clock), listings_(&listings), orders_(&orders), log_(stream) {}

  /// For a sound message that bears a trade, before it is applied to its order.
  void print(const FeedMessage& source);
  /// A spin has given the orders as they were after this message.
  void note_spin(std::uint32_t sequence) noexcept { spun_through_ = sequence; }
  /// For a new day, whose execution ids begin again.
  void forget_trades() noexcept { log_.clear(); }
  /// Notes what the trades lacked.
  void finish() const;

 private:
  /// Each fills in what the message does not say, and returns the place of the trade's listing.
  [[nodiscard]] std::uint32_t complete_from_order(Trade& trade, const FeedMessage& source,
                                                  Message message);
  [[nodiscard]] std::uint32_t complete_from_log(Trade& cancel);

  FeedStream stream_;
  UnitClock* clock_;
  Listings* listings_;
  Orders* orders_;
  TradeLog log_;
  std::uint32_t spun_through_ = 0;
};

}  // namespace tapeline::feeds::cboe
