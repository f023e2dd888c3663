#include "feeds/io/input/trading_date.hpp"

#include <cstdlib>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/trade_outlet.hpp"

namespace tapeline::feeds {

namespace {

constexpr std::int64_t one_day = 24 * one_hour;
/// Between two trading days the feeds are silent for about seven hours.
constexpr std::int64_t longest_pause = 6 * one_hour;

std::int64_t date_around(const Zone& zone, std::int64_t midnight) {
  return zone.midnight_of(zone.date_at(midnight + (one_day / 2)));
}

}  // namespace

TradingDate::TradingDate(FeedStream stream)
    : input_(&outlet_of(stream).input()), calendar_(input_->options.exchange_zone()) {
  look_at(outlet_of(stream).input());
}

void TradingDate::follow_any(std::uint64_t time_of_day, const Arrival& arrival) {
  steady_source_ = nullptr;
  if (arrival.input != source_ && arrival.input != nullptr) [[unlikely]] {
    look_at(*arrival.input);
  }
  time_of_day_ = time_of_day;
  if (!is_time_of_day(time_of_day)) [[unlikely]] {
    return;
  }
  const auto time = static_cast<std::int64_t>(time_of_day);
  const bool by_clock = !given_ && is_plausible_clock(arrival.time);
  if (given_ && is_plausible_clock(arrival.time)) {
    count_nights(time, arrival.time);
  }
  if (by_clock) {
    follow_clock(time, arrival.time);
  } else if (given_ || (named_ && !last_clock_)) {
    follow_date(given_ ? *given_ : *named_);
  } else {
    midnight_ = day_;
  }
  if (midnight_ && midnight_ == steady_date_) [[likely]] {
    instant_ = *midnight_ + time;
    steady_source_ = by_clock && midnight_ == day_ ? source_ : nullptr;
  } else if (midnight_) {
    // A message was sent shortly before it came, and hardly before the one that it follows.
    instant_ = instant_of(*midnight_, time,
                          by_clock ? arrival.time - (one_hour / 2) : instant_ - (60 * one_second));
  }
}

void TradingDate::follow_clock(std::int64_t time_of_day, std::int64_t clock) {
  if (day_ && is_near(clock - time_of_day, *day_)) [[likely]] {
    midnight_ = day_;
    last_clock_ = clock;
    return;
  }
  const Zone& zone = calendar_.zone();
  midnight_ = date_around(zone, clock - time_of_day);
  // A new day needs the word of the capture's clock too: it has leapt, or it shows that date.
  if (midnight_ == day_ || !last_clock_ || std::abs(clock - *last_clock_) > one_hour ||
      zone.midnight_of(zone.date_at(clock)) == midnight_) {
    if (last_clock_ && std::abs(clock - *last_clock_) < longest_pause) {
      run_on_into(*midnight_);
    }
    day_ = midnight_;
    last_clock_ = clock;
  }
}

// Times of day cannot show a night or a weekend. A clock that does is believed if they agree with
// it.
void TradingDate::count_nights(std::int64_t time_of_day, std::int64_t clock) {
  const std::int64_t pause = clock - last_clock_.value_or(clock);
  last_clock_ = clock;
  if (std::abs(pause) < longest_pause || given_ != first_date_) [[likely]] {
    return;
  }
  const std::int64_t midnight = counted_date_ + counted_time_ + pause - time_of_day;
  if (const std::int64_t date = date_around(calendar_.zone(), midnight);
      std::abs(date - midnight) < 2 * one_hour && date >= given_) {
    counted_date_ = date;
    counted_time_ = time_of_day;
  }
}

void TradingDate::follow_date(std::int64_t first_date) {
  const auto time = static_cast<std::int64_t>(time_of_day_);
  const std::int64_t step = time - std::exchange(counted_time_, time);
  if (first_date != first_date_) [[unlikely]] {
    first_date_ = counted_date_ = first_date;
  } else if (step < longest_pause - one_day) [[unlikely]] {
    counted_date_ = date_around(calendar_.zone(), counted_date_ + one_day);
  } else if (step > one_day - longest_pause && counted_date_ != first_date) [[unlikely]] {
    counted_date_ = date_around(calendar_.zone(), counted_date_ - one_day);
  }
  if (day_ != counted_date_) [[unlikely]] {
    if (day_ && std::abs(counted_date_ - *day_ + step) < longest_pause) {
      run_on_into(counted_date_);
    }
    day_ = counted_date_;
  }
  midnight_ = day_;
}

void TradingDate::run_on_into(std::int64_t date) {
  overnight_ = {.began = trading_day().value_or(date), .morning = date};
}

std::int64_t TradingDate::instant_of(std::int64_t date, std::int64_t time_of_day,
                                     std::int64_t earliest) {
  const std::int64_t number = calendar_.zone().date_at(date).time_since_epoch().count();
  const values::LocalClock::Day day = calendar_.day(number);
  if (day.steady) {
    steady_date_ = date;
  }
  const values::Reading reading = calendar_.instant(number, time_of_day);
  if (reading.ok()) {
    return reading.value;
  }
  // A time that the clocks skipped is read as if they had not changed yet.
  const std::int64_t first = date + time_of_day;
  const bool is_second = reading.cause == values::Cause::repeated && first < earliest;
  return is_second ? first + (day.length * one_second) - one_day : first;
}

void TradingDate::look_at(FeedInput& source) {
  if (source_ != nullptr && !source.options.date && !given_ && last_clock_) {
    // Lines A and B may take turns with every packet, and the name no longer matters.
    source_ = &source;
    return;
  }
  source_ = &source;
  const auto midnight_of = [this](std::optional<std::chrono::sys_days> date) {
    return date ? std::optional(calendar_.zone().midnight_of(*date)) : std::nullopt;
  };
  given_ = midnight_of(source.options.date ? source.options.date : input_->options.date);
  named_ = given_ ? std::nullopt : midnight_of(date_in_name(source.name));
}

void TradingDate::refuse_undated() const {
  throw FeedError(source_->name,
                  "its messages give only the time of day, and neither a capture's clock nor its "
                  "name gives the date. Add ,date=YYYY-MM-DD after the name.");
}

std::optional<Trade> TradingDate::begin_trade(const FeedMessage& message) const {
  if (const std::optional<std::int64_t> time = instant()) [[likely]] {
    return Trade{.ts_event = *time};
  }
  message.reject("the time of a trade is past the end of the day.");
  return std::nullopt;
}

std::uint64_t TradingDate::nearest_time_of_day(std::int64_t fraction, std::int64_t clock) {
  const std::int64_t instant =
      ((clock - fraction + one_second / 2) / one_second * one_second) + fraction;
  const values::LocalClock::Day day =
      calendar_.day(calendar_.zone().date_at(instant).time_since_epoch().count());
  const std::int64_t date = day.start * one_second;
  const std::int64_t elapsed = instant - date;
  const bool has_changed = !day.steady && instant_of(date, elapsed, instant) != instant;
  return static_cast<std::uint64_t>(has_changed ? elapsed + one_day - (day.length * one_second)
                                                : elapsed);
}

}  // namespace tapeline::feeds
