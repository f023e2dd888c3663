#include "protocols/pillar/directory.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include <tapeline/feeds/detail/feed_error.hpp>

namespace tapeline::feeds::pillar {
namespace {

struct Exchange {
  std::string_view venue;
  std::uint16_t market;
  std::uint8_t integrated_product;
  std::uint8_t trades_product;
};

constexpr std::array<Exchange, 5> exchanges{{{"XNYS", 1, 11, 4},
                                             {"ARCX", 3, 157, 153},
                                             {"XASE", 9, 59, 53},
                                             {"XCIS", 10, 109, 103},
                                             {"XCHI", 11, 209, 203}}};

constexpr std::string_view trf_venue = "FINY";
constexpr std::uint16_t trf_market = 255;

}  // namespace

void Directory::map(std::uint32_t index, Mapping mapping) {
  Listing& mapped = listing(index);
  if (mapped.mapping.symbol != mapping.symbol || mapped.mapping.market != mapping.market) {
    mapped.on_exchange.reset();
    mapped.off_exchange.reset();
  }
  mapped.mapping = std::move(mapping);
}

void Directory::set_product(std::uint8_t product) noexcept {
  const auto* const exchange = std::ranges::find_if(exchanges, [&](const Exchange& one) {
    return product == one.integrated_product || product == one.trades_product;
  });
  const std::string_view venue = exchange != exchanges.end() ? exchange->venue : "";
  if (std::exchange(product_venue_, venue) != venue) {
    for (Listing& one : listings_) {
      one.on_exchange.reset();
    }
  }
}

std::uint32_t Directory::far_place(std::uint32_t index) const noexcept {
  const auto found = far_.find(index);
  return found == far_.end() ? 0 : found->second;
}

Listing& Directory::add(std::uint32_t index) {
  if (listings_.size() == most_listings) {
    throw FeedError(
        fmt::format("{}: one channel uses more than {} symbol indices. The input is damaged, or "
                    "is not one of NYSE's equities feeds; choose a channel with ,stream=ADDRESS.",
                    outlet_->input().name, most_listings));
  }
  listings_.push_back({.index = index});
  const auto place = static_cast<std::uint32_t>(listings_.size());
  if (index < near_indices) {
    near_.resize(std::max(near_.size(), std::size_t{index} + 1));
    near_[index] = place;
  } else {
    far_[index] = place;
  }
  return listings_.back();
}

std::uint32_t Directory::intern(const Listing& listing, bool off_exchange) {
  const auto* const exchange =
      std::ranges::find(exchanges, listing.mapping.market, &Exchange::market);
  std::string_view venue = exchange != exchanges.end() ? exchange->venue : product_venue_;
  if (off_exchange || listing.mapping.market == trf_market) {
    venue = trf_venue;
  }
  return listing.is_mapped() ? outlet_->share(venue, listing.mapping.symbol, listing.index)
                             : outlet_->unnamed(venue, listing.index);
}

}  // namespace tapeline::feeds::pillar
