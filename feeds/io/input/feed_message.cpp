#include <stdexcept>

#include <tapeline/feeds/protocol.hpp>

#include "feeds/io/input/trade_outlet.hpp"

namespace tapeline {

std::uint32_t FeedMessage::instrument(std::string_view venue, std::string_view symbol) const {
  return outlet_->given_instruments_.add(outlet_->instrument(venue, symbol));
}

std::uint16_t FeedMessage::conditions(std::string_view text) const {
  return outlet_->given_conditions_.add(outlet_->conditions(text));
}

void FeedMessage::emit(Trade trade) const {
  if (!outlet_->given_instruments_.has(trade.instrument) ||
      (trade.conditions != 0 && !outlet_->given_conditions_.has(trade.conditions))) [[unlikely]] {
    throw std::invalid_argument(
        outlet_->input().name +
        ": a trade has an instrument or conditions that its decoder was not given. Set them from "
        "FeedMessage::instrument() and conditions().");
  }
  trade.ts_recv = received().value_or(0);
  trade.set_known(TradeField::ts_recv, received().has_value());
  trade.seq = sequence_;
  trade.set_known(TradeField::seq, sequence_ != 0);
  outlet_->emit(trade);
}

void FeedMessage::filter() const noexcept { outlet_->filter(); }

void FeedMessage::reject(std::string_view cause) const {
  outlet_->reject(arrival().input != nullptr ? *arrival().input : outlet_->input(),
                  arrival().offset, cause, bytes_);
}

void FeedMessage::advance(std::int64_t ts_event) const noexcept {
  if (!restates()) {
    outlet_->advance(ts_event);
  }
}

}  // namespace tapeline
