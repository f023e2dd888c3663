#pragma once

#include <cstdint>
#include <optional>

#include "feeds/io/input/trading_date.hpp"
#include "feeds/venues/cboe/messages.hpp"

namespace tapeline::feeds::cboe {

/// The times of one unit. A message has only its nanoseconds, and the second is that of the last
/// time message. After a gap or a late join that is not known, and receive times stand in for it.
class UnitClock {
 public:
  explicit UnitClock(FeedStream stream) : stream_(stream), date_(stream) {}

  /// For a time message or a time reference. Throws FeedError if no date is known.
  void set_second(const FeedMessage& source, Message message);
  /// A time message may have been missed.
  void lose_second() noexcept { second_.reset(); }
  /// For a new day, about which the last one's times say nothing.
  void reset() noexcept {
    second_.reset();
    last_ = {};
  }

  /// For each other message that has a time. It promises that time, unless the second is in doubt.
  void follow(const FeedMessage& source, Message message) noexcept {
    if (second_) [[likely]] {
      last_ = {*second_ + message.offset(), source.arrival().time};
      source.advance(last_.sent);
    }
  }

  /// Empty if the second is not known, and there is nothing to infer it from.
  [[nodiscard]] std::optional<EventTime> time_of(const FeedMessage& source, Message message) {
    if (second_) [[likely]] {
      return source.at(*second_ + message.offset());
    }
    const std::optional<std::int64_t> time = infer(message.offset() % one_second, source);
    return time ? std::optional(source.at(*time, /*is_inferred=*/true)) : std::nullopt;
  }

 private:
  /// The two times of a message whose second was known.
  struct Stamp {
    std::int64_t sent = 0;
    std::int64_t received = 0;
  };

  [[nodiscard]] std::optional<std::int64_t> infer(std::int64_t fraction, const FeedMessage& source);

  FeedStream stream_;
  TradingDate date_;
  std::optional<std::int64_t> second_;
  Stamp last_;
};

}  // namespace tapeline::feeds::cboe
