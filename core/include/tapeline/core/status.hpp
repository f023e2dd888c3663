#pragma once

#include <cstdint>

namespace tapeline {

/// Later releases may add kinds, so a reader must pass over any that it does not know.
enum class StatusKind : std::uint8_t {
  gap = 16,         ///< Messages `first` to `last` of a feed were given up for lost.
  halt = 17,        ///< A symbol is halted, paused or suspended on a venue.
  feed_down = 18,   ///< A feed has fallen silent, or has ended its session.
  feed_up = 19,     ///< It has been heard, for the first time or again.
  resume = 20,      ///< A symbol whose halt was reported trades again.
  late_join = 21,   ///< A feed was joined in mid-session, at message `first`.
  line_down = 22,   ///< One of a feed's two lines has fallen silent, and the other goes on.
  line_up = 23,     ///< That line has been heard again.
  clock_lead = 24,  ///< A feed's times are steadily `first` nanoseconds ahead of the host's clock.
  /// The tape answers for a feed's messages from `first` on, and so far has them up to `last`.
  position = 25,
};

/// What a strategy must know besides the trades. A gap or a late join keeps its place among
/// them. Any other is passed on at once, and so may overtake trades that a merge is holding.
struct Status {
  std::int64_t ts_recv = 0;  ///< Nanoseconds UTC, by the receiver's clock.
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  /// As in a Trade. For a feed or a line, its symbol is the address.
  std::uint32_t instrument = 0;
  /// Numbered as a Trade's conditions are: a venue's code for a halt, why a feed is down, or for a
  /// position, what the run selects.
  std::uint16_t reason = 0;
  StatusKind kind = StatusKind::gap;

  friend constexpr bool operator==(const Status&, const Status&) = default;
};

}  // namespace tapeline
