#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tapeline/feeds/address.hpp>

namespace tapeline::feeds {

/// What became of the records that a reader has met.
struct Tally {
  std::uint64_t taken = 0;
  std::uint64_t filtered = 0;
  std::uint64_t rejected = 0;
  std::uint64_t dropped = 0;  ///< By a live input that could not wait for it.

  [[nodiscard]] std::uint64_t all() const noexcept { return taken + filtered + rejected + dropped; }
  Tally& operator+=(const Tally& other) noexcept {
    taken += other.taken;
    filtered += other.filtered;
    rejected += other.rejected;
    dropped += other.dropped;
    return *this;
  }
};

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

struct CaptureSummary {
  std::string format;
  std::uint64_t packets = 0;
  std::uint64_t not_udp = 0;
  std::uint64_t of_no_feed = 0;  ///< Datagrams.
  std::uint64_t of_feeds = 0;
  std::optional<std::int64_t> first_time{};
  std::optional<std::int64_t> last_time{};
};

struct StreamSummary {
  std::uint32_t input = 0;  ///< The first that carries it.
  Address address{};        ///< The lowest, when it began. Streams are ordered by these two.
  std::string_view protocol{};
  Tally tally{};
  StreamReport report{};
};

}  // namespace tapeline::feeds
