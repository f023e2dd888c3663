#include "perf/market/order_flow.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "perf/market/recent_trades.hpp"
#include "perf/market/resting_orders.hpp"

namespace tapeline::market {
namespace {

// Of every thousand events, as running totals. The rest are trades.
constexpr std::uint32_t adds = 445;
constexpr std::uint32_t deletes = adds + 405;
constexpr std::uint32_t replaces = deletes + 95;
constexpr std::uint32_t partial_cancels = replaces + 14;
constexpr std::uint32_t busts = partial_cancels + 1;

class OrderFlow final : public Exchange {
 public:
  OrderFlow(Venue venue, std::unique_ptr<EquityFeed> feed, std::span<Listing> listings,
            std::size_t live_orders, Random random)
      : venue_(venue),
        feed_(std::move(feed)),
        listings_(listings),
        live_orders_(live_orders),
        random_(random),
        book_(listings.size()) {}

  void announce(Phase phase) override { feed_->announce(phase); }

  void hold(Auction auction) override {
    if (!feed_->holds_auctions()) {
      return;
    }
    // The rarest listing has no interest at the open, which makes a cross of no shares.
    const std::size_t with_interest = listings_.size() - (auction == Auction::opening ? 1 : 0);
    std::vector<std::uint32_t> volumes(listings_.size());
    for (Listing& listing : listings_) {
      listing.price = std::clamp(listing.price, listing.inside.bid, listing.inside.ask);
    }
    for (std::size_t tries = std::min(book_.size() / 4, 4 * listings_.size()); tries > 0; --tries) {
      const Order drawn = book_[pick()];
      const Place place = book_.first_at_best(drawn.listing, drawn.side);
      const Order order = book_[place];
      if (order.listing < with_interest && order.price == listings_[order.listing].price) {
        feed_->execute(order, {order.listing, order.price, order.shares, false});
        volumes[order.listing] += order.shares;
        erase(place);
      }
    }
    for (std::uint32_t listing = 0; listing < listings_.size(); ++listing) {
      const Price price = listings_[listing].price;
      if (listing < with_interest) {
        const std::uint32_t hidden = 100 * (1 + random_.below(200));
        feed_->execute_hidden({listing, price, hidden, false});
        volumes[listing] += hidden;
      }
      feed_->cross({listing, price, volumes[listing]}, auction);
    }
  }

  bool step() override {
    const std::uint32_t draw = book_.empty() ? 0 : random_.below(1'000);
    if (draw < deletes) {
      if (steer(draw < adds)) {
        add();
      } else {
        remove(pick_to_withdraw());
      }
    } else if (draw < replaces) {
      replace(pick_to_withdraw());
    } else if (draw < partial_cancels) {
      cancel_part(pick());
    } else if (const auto busted = draw < busts ? recent_.take(random_) : std::nullopt) {
      feed_->bust(*busted);
    } else {
      trade();
      return true;
    }
    return false;
  }

  void trade() override {
    const std::optional<Place> place =
        book_.empty() || random_.one_in(6) ? std::nullopt : pick_to_execute();
    const ReportedFill done = place ? execute(*place) : execute_hidden();
    recent_.remember(done, random_);
  }

 private:
  using Place = RestingOrders::Place;

  /// Whether to add rather than delete. It overrules chance to keep the book near its size.
  bool steer(bool adding) {
    if (book_.size() > live_orders_) {
      return adding && !random_.one_in(8);
    }
    const bool still_building = book_.size() < live_orders_ - live_orders_ / 16;
    return adding || (still_building && !random_.one_in(4));
  }

  /// A place in the book. Most orders end young, but any may be reached.
  Place pick() {
    const std::uint32_t draw = random_.below(10);
    const std::size_t recent = draw < 7 ? 32 : 1'024;
    const std::size_t reach = draw == 9 ? book_.size() : std::min(recent, book_.size());
    return static_cast<Place>(book_.size() - 1 - random_.below(reach));
  }

  /// Orders that the price has moved past are withdrawn sooner, which lets the book follow it.
  Place pick_to_withdraw() {
    const Place place = pick();
    const std::uint32_t index = book_[place].listing;
    const Listing& listing = listings_[index];
    const std::optional<char> stale = listing.stale_side(listing.touches[index_of(venue_)]);
    return stale && random_.one_in(2) ? book_.last_at_best(index, *stale) : place;
  }

  /// The first order at a price that no other venue betters. A stale side goes first.
  std::optional<Place> pick_to_execute() {
    for (int tries = 0; tries < 8; ++tries) {
      const Order& drawn = book_[pick()];
      const Listing& listing = listings_[drawn.listing];
      const char side = listing.stale_side(listing.inside).value_or(drawn.side);
      if (listing.touches[index_of(venue_)].on(side) == listing.inside.on(side)) {
        return book_.first_at_best(drawn.listing, side);
      }
    }
    return std::nullopt;
  }

  void show_touch(std::uint32_t listing) { listings_[listing].show(venue_, book_.touch(listing)); }

  /// The newest order takes the place, and with it the life expectancy.
  void erase(Place place) {
    const std::uint32_t listing = book_[place].listing;
    book_.erase(place);
    show_touch(listing);
  }

  std::uint32_t draw_shares(const Listing& listing) {
    const std::uint32_t lot = listing.round_lot;
    return random_.one_in(4) ? 1 + random_.below(lot - 1) : lot * (1 + random_.rank(50));
  }

  /// A price near the listing's that stays clear of this venue's other side.
  Price draw_price(const Listing& listing, char side) {
    const Price tick = listing.tick();
    const Price depth = tick * random_.rank(random_.one_in(16) ? 31 : 7);
    const Touch own = listing.touches[index_of(venue_)];
    const Touch inside = listing.inside;
    // A few senders have yet to see another venue's quote, and so may lock it.
    const Price clearance = random_.one_in(8) ? 0 : tick;
    if (side == 'B') {
      return std::min({listing.price - depth, own.ask - tick, inside.ask - clearance});
    }
    return std::max({listing.price + tick + depth, own.bid + tick, inside.bid + clearance});
  }

  Order draw_order(std::uint32_t listing, char side) {
    reference_ += 1 + random_.rank(15);
    const Price price = draw_price(listings_[listing], side);
    return {reference_, price, draw_shares(listings_[listing]), listing, side};
  }

  void add() {
    const std::uint32_t listing = random_.rank(listings_.size());
    Order order = draw_order(listing, random_.one_in(2) ? 'B' : 'S');
    order.side_known = order.price_known = feed_->add(order);
    book_.add(order);
    show_touch(listing);
  }

  void remove(Place place) {
    feed_->remove(book_[place]);
    erase(place);
  }

  void replace(Place place) {
    const Order& old = book_[place];
    Order order = draw_order(old.listing, old.side);
    order.reference = feed_->keeps_references() ? old.reference : order.reference;
    order.price_known = feed_->replace(old, order);
    order.side_known = old.side_known && order.price_known;
    book_.replace(place, order);
    show_touch(order.listing);
  }

  void cancel_part(Place place) {
    Order& order = book_[place];
    if (order.shares == 1) {
      remove(place);
      return;
    }
    const std::uint32_t shares = 1 + random_.below(order.shares - 1);
    feed_->cancel_part(order, shares);
    order.shares -= shares;
  }

  ReportedFill execute(Place place) {
    Order& order = book_[place];
    Listing& listing = listings_[order.listing];
    Fill fill{order.listing, order.price, order.shares};
    if (random_.one_in(2)) {
      fill.shares = std::min(fill.shares, draw_shares(listing));
    }
    // A locked market leaves no room to improve on the order's price.
    if (random_.one_in(12) && listing.inside.bid != listing.inside.ask) {
      const Price improvement = (listing.tick() + 1) / 2;
      fill.price = order.side == 'B' ? order.price + improvement : order.price - improvement;
    }
    if (random_.one_in(4)) {
      listing.move_towards(order.side);
    }
    const ReportedFill done = feed_->execute(order, fill);
    order.shares -= fill.shares;
    if (order.shares == 0) {
      erase(place);
    }
    return done;
  }

  ReportedFill execute_hidden() {
    const std::uint32_t index = random_.rank(listings_.size());
    const Listing& listing = listings_[index];
    return feed_->execute_hidden({index, listing.midpoint(), draw_shares(listing)});
  }

  Venue venue_;
  std::unique_ptr<EquityFeed> feed_;
  std::span<Listing> listings_;
  std::size_t live_orders_;
  Random random_;
  RestingOrders book_;
  RecentTrades<ReportedFill> recent_;
  std::uint64_t reference_ = 10'000;
};

}  // namespace

std::unique_ptr<Exchange> make_order_flow(Venue venue, std::unique_ptr<EquityFeed> feed,
                                          std::span<Listing> listings, std::size_t live_orders,
                                          Random random) {
  return std::make_unique<OrderFlow>(venue, std::move(feed), listings, live_orders, random);
}

}  // namespace tapeline::market
