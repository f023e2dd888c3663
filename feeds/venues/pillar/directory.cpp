#include "feeds/venues/pillar/directory.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds::pillar {
namespace {

struct MarketNames {
  std::string_view venue;
  std::uint16_t id = 0;
  std::string_view letter{};
  std::uint8_t integrated_product = 0;
  std::uint8_t trades_product = 0;
  std::uint8_t quotes_product = 0;
};

/// In the order of Market.
constexpr std::array<MarketNames, market_count> markets{{{""},
                                                         {"XNYS", 1, "N", 11, 4, 3},
                                                         {"ARCX", 3, "P", 157, 153, 152},
                                                         {"XASE", 9, "A", 59, 53, 52},
                                                         {"XCIS", 10, "C", 109, 103, 102},
                                                         {"XCHI", 11, "M", 209, 203, 202},
                                                         {"FINY", 255}}};

Market market_where(const auto& holds) noexcept {
  const auto* const found = std::ranges::find_if(markets, holds);
  return found == markets.end() ? Market::unknown : static_cast<Market>(found - markets.begin());
}

}  // namespace

Market market_numbered(std::uint16_t id) noexcept {
  return market_where([&](const MarketNames& names) { return names.id == id; });
}

Market market_lettered(std::string_view letter) noexcept {
  return market_where([&](const MarketNames& names) { return names.letter == letter; });
}

Market market_of_file(const std::map<std::uint32_t, Mapping>& file) noexcept {
  const Market first = file.empty() ? Market::unknown : file.begin()->second.market;
  const auto agrees = [first](const auto& entry) { return entry.second.market == first; };
  return std::ranges::all_of(file, agrees) ? first : Market::unknown;
}

void Directory::map(std::uint32_t index, Mapping mapping) {
  Listing& mapped = listing(index);
  const bool is_renamed = mapped.mapping.symbol != mapping.symbol;
  if (is_renamed) {
    mapped.instruments = {};
  }
  mapped.is_filed =
      mapped.is_filed && !is_renamed && mapped.mapping.price_scale == mapping.price_scale;
  Place& place = index < near_indices ? near_[index] : far_[index];
  place.has_partition = mapping.partition ? 1 : 0;
  place.partition = mapping.partition.value_or(0);
  mapped.mapping = std::move(mapping);
  mapped.session = session_;
}

void Directory::load(std::map<std::uint32_t, Mapping> file) {
  file_market_ = market_of_file(file);
  for (auto& [index, mapping] : file) {
    mapping.market = Market::unknown;
    map(index, std::move(mapping));
    listing(index).is_filed = true;
  }
  market_ = file_market_;
}

void Directory::set_product(std::uint8_t product) noexcept {
  const Market named = market_where([&](const MarketNames& names) {
    return product == names.integrated_product || product == names.trades_product ||
           product == names.quotes_product;
  });
  market_ = named != Market::unknown ? named : file_market_;
}

void Directory::forget_earlier_sessions(bool is_file_current) {
  if (std::exchange(oldest_session_, session_) == session_) {
    return;
  }
  for (const Listing& one : listings_) {
    if (one.session != session_ && !(one.is_filed && is_file_current)) {
      map(one.index, {.market = one.mapping.market});
    }
  }
}

void Directory::clear() noexcept {
  listings_ = decltype(listings_)(stream_.memory());
  near_ = decltype(near_)(stream_.memory());
  far_ = decltype(far_)(stream_.memory());
}

Directory::Place Directory::far_place(std::uint32_t index) const noexcept {
  const auto found = far_.find(index);
  return found == far_.end() ? Place{} : found->second;
}

Listing& Directory::add(std::uint32_t index) {
  if (listings_.size() == most_listings) {
    throw FeedError(
        stream_.input(),
        fmt::format("one channel uses more than {} symbol indices. The input is damaged, or is not "
                    "one of NYSE's equities feeds; choose a channel with ,stream=ADDRESS.",
                    most_listings));
  }
  listings_.push_back({.index = index});
  const Place place{.listing = static_cast<std::uint32_t>(listings_.size()) & 0x7f'ffffU};
  if (index < near_indices) {
    near_.resize(std::max(near_.size(), std::size_t{index} + 1));
    near_[index] = place;
  } else {
    far_[index] = place;
  }
  return listings_.back();
}

std::uint32_t Directory::intern(const Listing& listing, Market market) {
  const std::string_view venue = markets[static_cast<std::size_t>(market)].venue;
  return listing.is_mapped() ? stream_.share(venue, listing.mapping.symbol, listing.index)
                             : stream_.unnamed(venue, listing.index);
}

}  // namespace tapeline::feeds::pillar
