#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "perf/market/random.hpp"

namespace tapeline::market {

/// In units of $0.0001.
using Price = std::uint32_t;
inline constexpr Price cent = 100;
inline constexpr Price dollar = 10'000;

/// A stock, and the price about which all venues trade it.
struct Listing {
  std::string symbol;  ///< As Nasdaq and the tape spell it.
  std::string nyse_symbol;
  std::string consolidated_symbol;
  std::string option_root;  ///< Empty if it has no options.
  Price last_close = 0;
  bool preferred = false;
  Price price = last_close;

  [[nodiscard]] Price tick() const noexcept { return last_close < dollar ? 1 : cent; }

  /// It stays within a quarter of the last close, and so within every feed's price field.
  void wander(Random& random) noexcept {
    const Price moved = random.one_in(2) ? price + tick() : price - tick();
    if (std::max(moved, last_close) - std::min(moved, last_close) <= last_close / 4) {
      price = moved;
    }
  }
};

/// Four consonants, which spell no word. They differ for each number below 160,000.
[[nodiscard]] inline std::string invented_symbol(std::size_t number) {
  constexpr std::string_view consonants = "BCDFGHJKLMNPQRSTVWXZ";
  std::size_t digits = number * 61'463;
  std::string symbol(4, ' ');
  for (char& letter : symbol) {
    letter = consonants[digits % consonants.size()];
    digits /= consonants.size();
  }
  return symbol;
}

/// The most traded first. Those with names cover each spelling, tick and NYSE price scale.
[[nodiscard]] inline std::vector<Listing> make_listings(std::size_t count, Random random) {
  std::vector<Listing> listings{
      {"IBM", "IBM", "IBM", "IBM", 245 * dollar},
      {"BRK.B", "BRK B", "BRK.B", "BRKB", 510 * dollar},
      {"BAC-D", "BAC PRD", "BACpD", "", 25 * dollar, true},
      {"F", "F", "F", "F", 12 * dollar},
      {"TINY", "TINY", "TINY", "", 62 * cent},
      {"DEAR", "DEAR", "DEAR", "", 120'000 * dollar},
  };
  while (listings.size() < count) {
    const std::string symbol = invented_symbol(listings.size());
    listings.push_back({symbol, symbol, symbol, symbol, 5 * dollar + random.below(60'000) * cent});
  }
  listings.resize(count);
  return listings;
}

}  // namespace tapeline::market
