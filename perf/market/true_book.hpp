#pragma once

// Books and the NBBO, written to be plainly right. They share no code with those that they check.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>

#include "perf/market/level_change.hpp"
#include "perf/market/listings.hpp"
#include "perf/market/venues.hpp"

namespace tapeline::market {

/// One side of a quote. It is empty if its size is 0.
struct Offer {
  Price price = 0;
  std::int64_t size = 0;

  friend bool operator==(const Offer&, const Offer&) = default;
};

struct BestOffer {
  Offer offer{};
  Venue venue{};

  friend bool operator==(const BestOffer&, const BestOffer&) = default;
};

/// One side of a symbol's book at every venue. `Better` says whether a price beats another.
template <class Better>
class TrueSide {
 public:
  void apply(Venue venue, const LevelChange& change) {
    auto& levels = venues_[venue].levels;
    levels[change.price] += change.shares;
    if (levels[change.price] == 0) {
      levels.erase(change.price);
    }
  }

  /// Walks from the best level until the sizes sum to `lot`. A lot of 1 gives the best level.
  [[nodiscard]] Offer top(Venue venue, std::int64_t lot) {
    std::int64_t sum = 0;
    for (const auto& [price, size] : venues_[venue].levels) {
      sum += size;
      if (sum >= lot) {
        return {price, sum};
      }
    }
    return {};
  }

  /// Takes the venue's round-lot quote, once an event is complete.
  void requote(Venue venue, std::int64_t lot) {
    AtVenue& at = venues_[venue];
    if (const Offer quote = top(venue, lot); quote != at.quote) {
      at.quote = quote;
      at.since = ++requotes_;
    }
  }

  /// The best round-lot quote by price, then size, then time.
  [[nodiscard]] BestOffer best() const {
    const auto winner = std::ranges::min_element(venues_, [](const auto& one, const auto& other) {
      return beats(one.second, other.second);
    });
    return winner == venues_.end() || winner->second.quote.size == 0
               ? BestOffer{}
               : BestOffer{winner->second.quote, winner->first};
  }

 private:
  struct AtVenue {
    std::map<Price, std::int64_t, Better> levels;
    Offer quote;
    std::uint64_t since = 0;
  };

  static bool beats(const AtVenue& one, const AtVenue& other) {
    if (one.quote.size == 0 || other.quote.size == 0) {
      return one.quote.size != 0;
    }
    if (one.quote.price != other.quote.price) {
      return Better{}(one.quote.price, other.quote.price);
    }
    if (one.quote.size != other.quote.size) {
      return one.quote.size > other.quote.size;
    }
    return one.since < other.since;
  }

  std::map<Venue, AtVenue> venues_;
  std::uint64_t requotes_ = 0;
};

struct TrueBook {
  TrueSide<std::greater<>> bids;
  TrueSide<std::less<>> asks;
};

}  // namespace tapeline::market
