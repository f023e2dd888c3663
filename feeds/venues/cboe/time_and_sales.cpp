#include "feeds/venues/cboe/time_and_sales.hpp"

#include <array>

#include <fmt/core.h>

#include "feeds/venues/cboe/unit_header.hpp"

namespace tapeline::feeds::cboe {
namespace {

/// The first of an execution id's nine digits in base 36 says how the trade came about.
char origin_of(std::uint64_t execution) noexcept {
  constexpr std::string_view digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  const std::uint64_t digit = execution / 2'821'109'907'456;
  return digit < digits.size() ? digits[digit] : '0';
}

}  // namespace

void TimeAndSales::print(const FeedMessage& source) {
  const Message message(source.bytes());
  const char origin = origin_of(message.execution());
  if (origin == 'R') {
    source.filter();  // It was routed to another venue, which reports it.
    return;
  }
  const std::optional<EventTime> time = clock_->time_of(source, message);
  if (!time) {
    source.reject("a trade comes before any time message, and its packet has no receive time.");
    return;
  }
  Trade trade{.ts_event = time->ts_event, .trade_id = message.execution()};
  trade.set(TradeFlag::time_inferred, time->is_inferred);
  std::uint32_t place = 0;
  if (message.action() == Action::trade_break) {
    place = complete_from_log(trade);
  } else {
    trade.size = message.shares() * Trade::size_scale;
    trade.price = static_cast<std::int64_t>(message.price()) * price_unit;
    place = message.action() == Action::trade ? listings_->place_of(message.symbol())
                                              : complete_from_order(trade, source, message);
    // An auction, Cboe Market Close and a periodic auction have no aggressor.
    if (origin == 'C' || origin == 'M' || origin == 'P') {
      trade.set_kind(TradeKind::cross);
      trade.set_side(Side::unknown);
    }
    log_.remember(trade, {place});
  }
  const Listing& listing = listings_->all()[place];
  trade.instrument = listing.instrument;
  trade.set(TradeFlag::no_symbol, !listing.is_named);
  source.emit(trade);
}

std::uint32_t TimeAndSales::complete_from_order(Trade& trade, const FeedMessage& source,
                                                Message message) {
  constexpr std::array opposites{Side::unknown, Side::sell, Side::buy};
  const Orders::Resting order = orders_->find(message.order()).value_or(Orders::Resting());
  trade.set_side(opposites[static_cast<std::size_t>(order.side)]);
  if (message.action() == Action::execute) {
    // The order may have been given a new price between this execution and the spin.
    const bool is_before_its_price =
        order.is_from_spin && on_the_wire(source.sequence()) <= spun_through_;
    const bool is_priced = order.is_price_sure && !is_before_its_price;
    trade.price = is_priced ? order.price : 0;
    trade.set(TradeFlag::no_price, !is_priced);
  }
  return listings_->place_of(order.symbol);
}

std::uint32_t TimeAndSales::complete_from_log(Trade& cancel) {
  const std::optional<std::uint32_t> place = log_.complete(cancel, {TradeLog::any_symbol});
  return place ? *place : listings_->place_of(blank_symbol);
}

void TimeAndSales::finish() const {
  if (const std::uint64_t unpriced = stream_.trades_unpriced(); unpriced > 0) {
    stream_.note(fmt::format(
        "{} execution{} could not be priced, and {} flagged no_price: PITCH gives the price only "
        "when an order is added or modified. To price them all, read the day from its start, with "
        "no gaps.",
        unpriced, unpriced == 1 ? "" : "s", unpriced == 1 ? "is" : "are"));
  }
  if (stream_.trades_kept() > 0 && !stream_.venue()) {
    stream_.note(
        "the venue is empty, since PITCH does not name it. Add ,venue=BATS for BZX, ,venue=BATY "
        "for "
        "BYX, ,venue=EDGA or ,venue=EDGX.");
  }
}

}  // namespace tapeline::feeds::cboe
