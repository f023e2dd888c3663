#include "protocols/itch/trading_date.hpp"

#include <cstdlib>

#include <fmt/core.h>

#include <tapeline/feeds/detail/feed_error.hpp>

namespace tapeline::feeds::nasdaq {

TradingDate::TradingDate(TradeOutlet& outlet)
    : outlet_(&outlet), zone_(outlet.options().exchange_zone()) {
  look_at(outlet.input());
}

void TradingDate::follow(std::uint64_t time_of_day, const Arrival& arrival) {
  if (arrival.input != source_ && arrival.input != nullptr) [[unlikely]] {
    look_at(*arrival.input);
  }
  time_of_day_ = time_of_day;
  if (given_) {
    midnight_ = day_ = given_;
  } else if (!is_plausible_clock(arrival.time)) {
    if (named_ && !last_clock_) {
      day_ = named_;
    }
    midnight_ = day_;
  } else if (is_time_of_day(time_of_day)) {
    follow_clock(static_cast<std::int64_t>(time_of_day), arrival.time);
  }
}

void TradingDate::follow_clock(std::int64_t time_of_day, std::int64_t clock) {
  if (day_ && std::abs(clock - time_of_day - *day_) < 11 * one_hour) [[likely]] {
    midnight_ = day_;
    last_clock_ = clock;
    return;
  }
  const std::chrono::sys_days date = zone_.date_at(clock - time_of_day + 12 * one_hour);
  midnight_ = zone_.midnight_of(date);
  // A new day needs the word of the capture's clock too: it has leapt, or it shows that date.
  if (midnight_ == day_ || !last_clock_ || std::abs(clock - *last_clock_) > one_hour ||
      zone_.date_at(clock) == date) {
    day_ = midnight_;
    last_clock_ = clock;
  }
}

void TradingDate::look_at(FeedInput& source) {
  if (source_ != nullptr && !source.options.date && !given_ && last_clock_) {
    // Lines A and B may take turns with every packet, and the name no longer matters.
    source_ = &source;
    return;
  }
  source_ = &source;
  const auto midnight_of = [this](std::optional<std::chrono::sys_days> date) {
    return date ? std::optional(zone_.midnight_of(*date)) : std::nullopt;
  };
  given_ = midnight_of(source.options.date ? source.options.date : outlet_->options().date);
  named_ = given_ ? std::nullopt : midnight_of(date_in_name(source.name));
}

std::optional<Trade> TradingDate::begin_trade(std::string_view message, std::uint64_t sequence,
                                              const Arrival& arrival) const {
  if (!is_time_of_day(time_of_day_)) [[unlikely]] {
    outlet_->reject(*source_, arrival.offset, "the time of a trade is past the end of the day.",
                    message);
    return std::nullopt;
  }
  if (!midnight_) [[unlikely]] {
    throw FeedError(fmt::format(
        "{}: its messages give only the time of day, and neither a capture's clock nor its name "
        "gives the date. Add ,date=YYYY-MM-DD after the name.",
        source_->name));
  }
  Trade trade{.ts_event = *midnight_ + static_cast<std::int64_t>(time_of_day_),
              .ts_recv = arrival.timed ? arrival.time : 0,
              .seq = sequence};
  trade.set_known(TradeField::ts_recv, arrival.timed);
  trade.set_known(TradeField::seq, sequence != 0);
  return trade;
}

std::uint64_t TradingDate::nearest_time_of_day(std::int64_t fraction, std::int64_t clock) const {
  const std::int64_t instant =
      ((clock - fraction + one_second / 2) / one_second * one_second) + fraction;
  return static_cast<std::uint64_t>(instant - zone_.midnight_of(zone_.date_at(instant)));
}

}  // namespace tapeline::feeds::nasdaq
