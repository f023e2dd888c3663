#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "perf/market/random.hpp"
#include "perf/market/venues.hpp"

namespace tapeline::market {

/// In units of $0.0001.
using Price = std::uint32_t;
inline constexpr Price cent = 100;
inline constexpr Price dollar = 10'000;

[[nodiscard]] constexpr std::uint64_t millionths(Price price) noexcept { return price * 100ULL; }

/// The best bid and ask, odd lots included. An empty side is worse than any price.
struct Touch {
  static constexpr Price no_bid = 0;
  static constexpr Price no_ask = std::numeric_limits<Price>::max();

  Price bid = no_bid;
  Price ask = no_ask;

  [[nodiscard]] Price on(char side) const noexcept { return side == 'B' ? bid : ask; }
};

/// A stock, and the price about which all venues trade it.
struct Listing {
  std::string symbol;  ///< As Nasdaq and the tape spell it.
  std::string nyse_symbol;
  std::string consolidated_symbol;
  std::string option_root;  ///< Empty if it has no options.
  Price last_close = 0;
  std::uint32_t round_lot = 100;
  bool preferred = false;
  /// The most that a new order bids. The least that one asks is a tick more.
  Price price = last_close;
  std::array<Touch, venue_count> touches{};  ///< So that each venue can see the others'.
  Touch inside{};                            ///< The best of them. Its bid is never above its ask.

  [[nodiscard]] Price tick() const noexcept { return last_close < dollar ? 1 : cent; }

  void show(Venue venue, Touch touch) noexcept {
    touches[index_of(venue)] = inside = touch;
    for (const Touch other : touches) {
      inside = {std::max(inside.bid, other.bid), std::min(inside.ask, other.ask)};
    }
  }

  /// The price of a trade between hidden orders.
  [[nodiscard]] Price midpoint() const noexcept {
    const auto [bid, ask] = inside;
    return bid != Touch::no_bid && ask != Touch::no_ask ? bid + (ask - bid) / 2
                                                        : std::clamp(price + tick() / 2, bid, ask);
  }

  /// The side of `touch` whose best orders the price has moved past, if there is one.
  [[nodiscard]] std::optional<char> stale_side(Touch touch) const noexcept {
    if (touch.bid > price) {
      return 'B';
    }
    return touch.ask <= price ? std::optional('S') : std::nullopt;
  }

  /// Moves the price a tick towards a side, unless the books have yet to follow its last move. It
  /// stays within a quarter of the last close, and so within every feed's price field.
  void move_towards(char side) noexcept {
    const Price moved = side == 'B' ? price - tick() : price + tick();
    if (!stale_side(inside) &&
        std::max(moved, last_close) - std::min(moved, last_close) <= last_close / 4) {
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

/// The most traded first. Those with names cover each spelling, tick, lot and NYSE price scale.
[[nodiscard]] inline std::vector<Listing> make_listings(std::size_t count, Random random) {
  std::vector<Listing> listings{
      {"IBM", "IBM", "IBM", "IBM", 245 * dollar},
      {"BRK.B", "BRK B", "BRK.B", "BRKB", 510 * dollar, 40},
      {"BAC-D", "BAC PRD", "BACpD", "", 25 * dollar, 100, true},
      {"F", "F", "F", "F", 12 * dollar},
      {"TINY", "TINY", "TINY", "", 62 * cent},
      {"DEAR", "DEAR", "DEAR", "", 120'000 * dollar, 10},
  };
  while (listings.size() < count) {
    const std::string symbol = invented_symbol(listings.size());
    const Price close = 5 * dollar + random.below(60'000) * cent;
    listings.push_back({symbol, symbol, symbol, symbol, close, close > 550 * dollar ? 40U : 100U});
  }
  listings.resize(count);
  return listings;
}

}  // namespace tapeline::market
