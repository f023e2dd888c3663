#pragma once

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "feeds/io/input/protocol.hpp"
#include "feeds/io/values/local_clock.hpp"

namespace tapeline::feeds {

inline constexpr std::int64_t one_second = 1'000'000'000;
inline constexpr std::int64_t one_hour = 3600 * one_second;

/// An hour more than a day is allowed, for a clock that counts on past midnight.
[[nodiscard]] constexpr bool is_time_of_day(std::uint64_t nanos) noexcept {
  return nanos < std::uint64_t{25 * one_hour};
}

/// Whether a capture's clock had been set: it reads from 1990 to 2200.
[[nodiscard]] constexpr bool is_plausible_clock(std::int64_t time) noexcept {
  return time >= 631'152'000 * one_second && time < 7'258'118'400 * one_second;
}

/// Dates the messages of one stream, which carry only the time on a local wall clock. The date is
/// `date=`; or else the one that puts the message nearest its receive time; or else the one in the
/// input's name. A date that was given or named is that of the first message, and moves on at
/// midnight and over nights that the receive times show. A date is known here by the instant at
/// which it began.
class TradingDate {
 public:
  explicit TradingDate(FeedStream stream);

  /// Moves on to a message. The rest of the class is about that message.
  void follow(std::uint64_t time_of_day, const Arrival& arrival) {
    const auto time = static_cast<std::int64_t>(time_of_day);
    if (arrival.input == steady_source_ && arrival.input != nullptr &&
        is_time_of_day(time_of_day) && is_plausible_clock(arrival.time) &&
        is_near(arrival.time - time, *day_)) [[likely]] {
      time_of_day_ = time_of_day;
      last_clock_ = arrival.time;
      instant_ = *day_ + time;
    } else {
      follow_any(time_of_day, arrival);
    }
  }

  /// The date on which the stream's day began, so it stays the same when messages run on past
  /// midnight. A message whose own time is wrong does not move it.
  [[nodiscard]] std::optional<std::int64_t> trading_day() const noexcept {
    return overnight_ && day_ == overnight_->morning ? overnight_->began : day_;
  }

  /// Promises the message's time, unless that is in doubt.
  void advance(const FeedMessage& message) const noexcept {
    if (midnight_ && midnight_ == day_ && is_time_of_day(time_of_day_)) {
      message.advance(instant_);
    }
  }

  /// Empty if the message's time is not one of day. Throws FeedError if no date is known.
  [[nodiscard]] std::optional<std::int64_t> instant() const {
    if (!is_time_of_day(time_of_day_)) [[unlikely]] {
      return std::nullopt;
    }
    if (!midnight_) [[unlikely]] {
      refuse_undated();
    }
    return instant_;
  }

  /// A trade at the message's time. If that is not a time of day, the message is rejected instead.
  /// Throws FeedError if no date is known.
  [[nodiscard]] std::optional<Trade> begin_trade(const FeedMessage& message) const;

  /// The time of day with this fraction of a second that is nearest to a plausible clock.
  [[nodiscard]] std::uint64_t nearest_time_of_day(std::int64_t fraction, std::int64_t clock);

 private:
  [[noreturn]] void refuse_undated() const;
  /// A trading day that has run on into another date.
  struct Overnight {
    std::int64_t began;
    std::int64_t morning;
  };

  [[nodiscard]] static bool is_near(std::int64_t midnight, std::int64_t day) noexcept {
    return std::abs(midnight - day) < 11 * one_hour;
  }

  void follow_any(std::uint64_t time_of_day, const Arrival& arrival);
  void look_at(FeedInput& source);
  void follow_clock(std::int64_t time_of_day, std::int64_t clock);
  void count_nights(std::int64_t time_of_day, std::int64_t clock);
  void follow_date(std::int64_t first_date);
  void run_on_into(std::int64_t date);
  /// When the wall clock showed this time. Of the two times that an hour came, it is the first
  /// unless that is before `earliest`.
  [[nodiscard]] std::int64_t instant_of(std::int64_t date, std::int64_t time_of_day,
                                        std::int64_t earliest);

  const FeedInput* input_;
  values::LocalClock calendar_;
  FeedInput* source_ = nullptr;  ///< A stream may run on through several files.
  /// The same, while its clock dated the last message `day_`, on which the clocks do not change.
  const FeedInput* steady_source_ = nullptr;
  std::optional<std::int64_t> given_;
  std::optional<std::int64_t> named_;
  std::optional<std::int64_t> day_;
  std::optional<Overnight> overnight_;
  std::optional<std::int64_t> last_clock_;   ///< Of the latest message that was dated `day_`.
  std::optional<std::int64_t> steady_date_;  ///< One on which the clocks are known not to change.

  // For a date that was given or named: that date, and the date and time of the latest message.
  std::optional<std::int64_t> first_date_;
  std::int64_t counted_date_ = 0;
  std::int64_t counted_time_ = 0;

  std::optional<std::int64_t> midnight_;
  std::uint64_t time_of_day_ = 0;
  std::int64_t instant_ = 0;  ///< Of the latest message that had a date and a time of day.
};

}  // namespace tapeline::feeds
