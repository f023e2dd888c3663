#pragma once

#include <cstdint>

namespace tapeline {

enum class FeedKind : std::uint8_t {
  unknown,       ///< A table, or a recording that does not say.
  direct,        ///< A venue's own feed.
  consolidated,  ///< A tape of many venues' trades, such as Daily TAQ.
};

/// Where a trade was first published. It stays with the trade through tapes and brokers, so that
/// copies which came by different routes can be paired.
struct FeedChannel {
  static constexpr unsigned id_bits = 29;

  /// A hash, or 0 if the channel is not known. Different ids are different channels, but equal ids
  /// prove little: a session's name may come again, and two channels may share one.
  std::uint32_t id = 0;
  FeedKind kind = FeedKind::unknown;
  /// The id stands for a feed and its session. Where sessions have no names, it stands for the
  /// venue's index of the symbol, which all the venue's feeds share.
  bool is_session = false;

  friend constexpr bool operator==(const FeedChannel&, const FeedChannel&) = default;
};

}  // namespace tapeline
