#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include <tapeline/perf/market.hpp>

namespace tapeline::market {

struct VenueFacts {
  std::string_view name;  ///< Also the stem of its files' names.
  std::string_view mic;   ///< As the tape names it.
  char participant;       ///< Its letter on CTS, or 0 if it does not report there.
  bool needs_venue;       ///< Its packets do not say whose they are.
  bool states_lots;       ///< It sends a directory with the shares' round lots.
};

/// In the order of Venue.
inline constexpr auto venue_facts = std::to_array<VenueFacts>({
    {"nyse", "XNYS", 'N', false, true},
    {"psx", "XPSX", 'X', true, true},
    {"phlx", "XPHL", 0, false, false},
    {"nasdaq", "XNAS", 'T', true, true},
    {"texas", "XBOS", 'B', false, true},
    {"iex", "IEXG", 'V', false, true},
    {"bzx", "BATS", 'Z', true, false},
    {"byx", "BATY", 'Y', true, false},
    {"edga", "EDGA", 'J', true, false},
    {"edgx", "EDGX", 'K', true, false},
    {"memx", "MEMX", 'U', true, true},
    {"cts", "", 0, false, false},
    {"utdf", "", 0, false, false},
});
inline constexpr std::size_t venue_count = venue_facts.size();

[[nodiscard]] constexpr std::size_t index_of(Venue venue) noexcept {
  return static_cast<std::size_t>(venue);
}
[[nodiscard]] constexpr const VenueFacts& facts_of(Venue venue) noexcept {
  return venue_facts[index_of(venue)];
}
[[nodiscard]] constexpr std::string_view mic_of(Venue venue) noexcept {
  return facts_of(venue).mic;
}
[[nodiscard]] constexpr bool trades_shares(Venue venue) noexcept {
  return facts_of(venue).participant != 0;
}
[[nodiscard]] constexpr bool is_consolidated(Venue venue) noexcept { return mic_of(venue).empty(); }

[[nodiscard]] inline std::string name_of(Venue venue) { return std::string(facts_of(venue).name); }
[[nodiscard]] inline std::string capture_name(Venue venue) { return name_of(venue) + ".pcap"; }

}  // namespace tapeline::market
