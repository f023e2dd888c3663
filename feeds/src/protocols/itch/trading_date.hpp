#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <tapeline/feeds/detail/protocols/protocol.hpp>

namespace tapeline::feeds::nasdaq {

inline constexpr std::int64_t one_second = 1'000'000'000;
inline constexpr std::int64_t one_hour = 3600 * one_second;

/// A day on which the clocks go back has 25 hours.
[[nodiscard]] constexpr bool is_time_of_day(std::uint64_t nanos) noexcept {
  return nanos < std::uint64_t{25 * one_hour};
}

/// Whether a capture's clock had been set: it reads from 1990 to 2200.
[[nodiscard]] constexpr bool is_plausible_clock(std::int64_t time) noexcept {
  return time >= 631'152'000 * one_second && time < 7'258'118'400 * one_second;
}

/// Dates the messages of one stream, which carry only nanoseconds since local midnight. The date is
/// `date=`; or else the one that puts the message nearest its receive time; or else the one in the
/// input's name. A date is known here by the instant at which it began.
class TradingDate {
 public:
  explicit TradingDate(TradeOutlet& outlet);

  /// Moves on to a message. The rest of the class is about that message.
  void follow(std::uint64_t time_of_day, const Arrival& arrival);

  /// The day that the stream is in. A message whose own time is wrong does not move it.
  [[nodiscard]] std::optional<std::int64_t> day() const noexcept { return day_; }

  /// Promises the message's time to the outlet, unless that time is in doubt.
  void advance() const noexcept {
    if (midnight_ && midnight_ == day_ && is_time_of_day(time_of_day_)) {
      outlet_->advance(*midnight_ + static_cast<std::int64_t>(time_of_day_));
    }
  }

  /// A trade with the message's times and number, which may be 0 for none. If its time is not a
  /// time of day, the message is rejected instead. Throws FeedError if no date is known.
  [[nodiscard]] std::optional<Trade> begin_trade(std::string_view message, std::uint64_t sequence,
                                                 const Arrival& arrival) const;

  /// The time of day with this fraction of a second that is nearest to a plausible clock.
  [[nodiscard]] std::uint64_t nearest_time_of_day(std::int64_t fraction, std::int64_t clock) const;

 private:
  void look_at(FeedInput& source);
  void follow_clock(std::int64_t time_of_day, std::int64_t clock);

  TradeOutlet* outlet_;
  Zone zone_;
  FeedInput* source_ = nullptr;  ///< A stream may run on through several files.
  std::optional<std::int64_t> given_;
  std::optional<std::int64_t> named_;
  std::optional<std::int64_t> day_;
  std::optional<std::int64_t> last_clock_;  ///< Of the latest message that was dated `day_`.
  std::optional<std::int64_t> midnight_;
  std::uint64_t time_of_day_ = 0;
};

}  // namespace tapeline::feeds::nasdaq
