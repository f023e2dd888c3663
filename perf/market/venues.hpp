#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include <tapeline/perf/market.hpp>

namespace tapeline::market {

inline constexpr std::size_t venue_count = 3;

[[nodiscard]] constexpr std::size_t index_of(Venue venue) noexcept {
  return static_cast<std::size_t>(venue);
}

/// Also the stem of its files' names.
[[nodiscard]] inline std::string name_of(Venue venue) {
  constexpr std::array<std::string_view, venue_count> names{"nyse", "psx", "phlx"};
  return std::string(names[index_of(venue)]);
}

/// As the tape names it.
[[nodiscard]] constexpr std::string_view mic_of(Venue venue) noexcept {
  constexpr std::array<std::string_view, venue_count> mics{"XNYS", "XPSX", "XPHL"};
  return mics[index_of(venue)];
}

[[nodiscard]] inline std::string capture_name(Venue venue) { return name_of(venue) + ".pcap"; }

}  // namespace tapeline::market
