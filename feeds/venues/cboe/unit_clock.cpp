#include "feeds/venues/cboe/unit_clock.hpp"

#include <algorithm>

namespace tapeline::feeds::cboe {

// Unix time needs no date or zone, and is right on the days when clocks change.
void UnitClock::set_second(const FeedMessage& source, Message message) {
  constexpr std::size_t size_with_unix_time = 10;
  if (message.type() == Type::time_reference) {
    second_ = (std::int64_t{message.u32(2)} + message.u32(6)) * one_second;
  } else if (message.bytes().size() >= size_with_unix_time && message.u32(6) != 0) {
    second_ = message.u32(6) * one_second;
  } else {
    date_.follow(std::uint64_t{message.u32(2)} * one_second, source.arrival());
    second_ = date_.instant();
  }
  if (!second_ || !is_plausible_clock(*second_)) {
    second_.reset();
    source.reject("a time message has an impossible time.");
  }
}

std::optional<std::int64_t> UnitClock::infer(std::int64_t fraction, const FeedMessage& source) {
  const Arrival& arrival = source.arrival();
  const bool has_clock = is_plausible_clock(arrival.time);
  if (last_.sent == 0) {
    if (!has_clock) {
      return std::nullopt;
    }
    // What a restart recovers before its first time message was sent as the last run ended.
    const std::int64_t about = stream_.outage_began(source.sequence()).value_or(arrival.time);
    date_.follow(date_.nearest_time_of_day(fraction, about), arrival);
    return date_.instant();
  }
  // Only the time since that message is taken from the receiver, whose clock may be far off.
  const std::int64_t elapsed =
      has_clock && is_plausible_clock(last_.received)
          ? std::clamp<std::int64_t>(arrival.time - last_.received, 0, 24 * one_hour)
          : 0;
  const std::int64_t nearest =
      ((last_.sent + elapsed - fraction + (one_second / 2)) / one_second * one_second) + fraction;
  return nearest < last_.sent ? nearest + one_second : nearest;
}

}  // namespace tapeline::feeds::cboe
