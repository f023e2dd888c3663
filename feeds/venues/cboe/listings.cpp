#include "feeds/venues/cboe/listings.hpp"

#include <string>

#include "feeds/io/input/clock.hpp"

namespace tapeline::feeds::cboe {

Listings::Listings(FeedStream stream)
    : stream_(stream),
      multiplier_((unguessable() * 0x9e37'79b9'7f4a'7c15U) | 1U),
      slots_(std::size_t{1} << (64 - shift_), stream.memory()),
      all_(stream.memory()) {}

std::uint32_t Listings::add(Symbol symbol) {
  // Cboe spells symbols as Nasdaq does already.
  const std::string text = text_of(symbol);
  Listing listing{
      .symbol = symbol,
      .instrument = text.empty() ? stream_.unnamed({}, 0) : stream_.instrument({}, text),
      .is_named = !text.empty()};
  if (FeedBooks* const books = stream_.books()) {
    listing.book = books->open(listing.instrument, listing.is_named);
  }
  all_.push_back(listing);
  auto place = static_cast<std::uint32_t>(all_.size() - 1);
  if (8 * all_.size() > slots_.size()) {
    slots_.assign(std::size_t{1} << (64 - --shift_), 0);
    place = 0;
  }
  for (; place < all_.size(); ++place) {
    slots_[probe(all_[place].symbol)] = place + 1;
  }
  return place - 1;
}

}  // namespace tapeline::feeds::cboe
