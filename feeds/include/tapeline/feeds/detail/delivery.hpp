#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>

namespace tapeline::feeds {

struct FeedInput;
class TradeOutlet;

/// The part of a TradeOutlet that is written for nearly every message, and so must be inline.
struct OutletBase {
  static constexpr std::int64_t no_progress = std::numeric_limits<std::int64_t>::min();

  std::int64_t promised = no_progress;
};

/// When and where a packet came in.
struct Arrival {
  std::int64_t time = 0;  ///< On the capture's own clock, before any clock_offset.
  bool timed = true;      ///< If not, `time` is an earlier packet's, or 0.
  FeedInput* input = nullptr;
  std::uint64_t offset = 0;
};

/// Consecutive messages of one packet, each in its turn and for the first time.
struct Delivery {
  std::span<const std::string_view> messages{};
  std::uint64_t sequence = 0;  ///< Of the first; 0 if they have no numbers.
  std::optional<std::int64_t> sent{};
  bool restates = false;
  Arrival arrival{};
};

}  // namespace tapeline::feeds
