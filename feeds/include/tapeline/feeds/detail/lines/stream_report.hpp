#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <tapeline/feeds/detail/capture/address.hpp>

namespace tapeline::feeds {

/// Messages that no line delivered in time. Both ends are included.
struct Gap {
  std::uint64_t first = 0;
  std::uint64_t last = 0;

  friend constexpr bool operator==(const Gap&, const Gap&) = default;
};

struct LineReport {
  Address address{};
  std::uint64_t packets = 0;
  std::uint64_t won = 0;  ///< Messages of which it had the first copy.
  std::uint64_t duplicates = 0;
  std::uint64_t malformed = 0;  ///< Packets.
  std::uint64_t kernel_drops = 0;
};

/// What one sequenced channel has carried.
struct StreamReport {
  static constexpr std::size_t most_gaps = 100'000;

  std::vector<LineReport> lines{};  ///< By address.
  std::uint64_t messages = 0;       ///< Delivered.
  std::uint64_t duplicates = 0;
  std::uint64_t missing = 0;
  std::uint64_t too_late = 0;   ///< Of the missing: those that came after their gap was given up.
  std::uint64_t restarts = 0;   ///< Resets and new sessions after the first message.
  std::uint64_t late_join = 0;  ///< The first message of its first session, unless that is 1.
  std::uint64_t gap_count = 0;
  std::vector<Gap> gaps{};  ///< The first `most_gaps`.
  bool sequenced = true;
  std::uint64_t requests = 0;
  std::uint64_t recovered = 0;  ///< Messages that came first in a reply.
};

}  // namespace tapeline::feeds
