#pragma once

#include <cstdint>
#include <memory_resource>
#include <optional>
#include <span>
#include <vector>

#include <tapeline/feeds/feed_books.hpp>
#include <tapeline/feeds/feed_stream.hpp>

#include "feeds/venues/cboe/messages.hpp"

namespace tapeline::feeds::cboe {

struct Listing {
  Symbol symbol = blank_symbol;
  std::uint32_t instrument = 0;
  FeedBooks::Id book{};  ///< If the run wants books.
  char status = ' ';     ///< The latest whose meaning is known.
  bool is_named = false;
};

/// The symbols of one unit, found by their bytes in a table with linear probing. PITCH gives them
/// no numbers. The one for `blank_symbol` stands for any that is not known.
class Listings {
 public:
  explicit Listings(FeedStream stream);

  /// Its place in all(), which never changes. It is added if it is new.
  [[nodiscard]] std::uint32_t place_of(Symbol symbol) {
    const std::uint32_t slot = slots_[probe(symbol)];
    return slot != 0 ? slot - 1 : add(symbol);
  }
  /// Valid until another is added.
  [[nodiscard]] Listing& of(Symbol symbol) {
    const std::uint32_t place = place_of(symbol);
    return all_[place];
  }
  /// Null if it has not been added.
  [[nodiscard]] const Listing* find(Symbol symbol) const noexcept {
    const std::uint32_t slot = slots_[probe(symbol)];
    return slot != 0 ? &all_[slot - 1] : nullptr;
  }
  [[nodiscard]] std::span<Listing> all() noexcept { return all_; }

 private:
  /// The slot that has the symbol, or else the free one that would.
  [[nodiscard]] std::size_t probe(Symbol symbol) const noexcept {
    std::size_t index = (symbol * multiplier_) >> shift_;
    while (slots_[index] != 0 && all_[slots_[index] - 1].symbol != symbol) {
      index = (index + 1) & (slots_.size() - 1);
    }
    return index;
  }
  [[gnu::cold]] std::uint32_t add(Symbol symbol);

  FeedStream stream_;
  std::uint64_t multiplier_;  // It is random, so that no choice of symbols can crowd the table.
  unsigned shift_ = 60;
  std::pmr::vector<std::uint32_t> slots_;  // Places from 1. At most an eighth are used.
  std::pmr::vector<Listing> all_;
};

}  // namespace tapeline::feeds::cboe
