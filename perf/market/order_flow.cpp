#include "perf/market/order_flow.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "perf/market/recent_trades.hpp"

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
  OrderFlow(std::unique_ptr<EquityFeed> feed, std::span<Listing> listings, std::size_t live_orders,
            Random random)
      : feed_(std::move(feed)), listings_(listings), live_orders_(live_orders), random_(random) {}

  void announce(Phase phase) override { feed_->announce(phase); }

  void hold(Auction auction) override {
    // The rarest listing has no interest at the open, which makes a cross of no shares.
    const std::size_t with_interest = listings_.size() - (auction == Auction::opening ? 1 : 0);
    std::vector<std::uint32_t> volumes(listings_.size());
    const std::size_t oldest = book_.size() - std::min(book_.size() / 4, 4 * listings_.size());
    for (std::size_t place = book_.size(); place-- > oldest;) {
      const Order order = book_[place];
      if (order.listing < with_interest) {
        feed_->execute(order, {order.listing, listings_[order.listing].price, order.shares, false});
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
        remove(pick());
      }
    } else if (draw < replaces) {
      replace(pick());
    } else if (draw < partial_cancels) {
      cancel_part(pick());
    } else if (const auto busted = draw < busts ? recent_.take(random_) : std::nullopt) {
      feed_->bust(busted->listing, busted->id);
    } else {
      trade();
      return true;
    }
    return false;
  }

  void trade() override {
    const Bustable done = book_.empty() || random_.one_in(6) ? execute_hidden() : execute(pick());
    recent_.remember(done, random_);
    listings_[done.listing].wander(random_);
  }

 private:
  struct Bustable {
    std::uint32_t listing;
    std::uint64_t id;
  };

  /// Whether to add rather than delete. It overrules chance to keep the book near its size.
  bool steer(bool adding) {
    if (book_.size() > live_orders_) {
      return adding && !random_.one_in(8);
    }
    const bool still_building = book_.size() < live_orders_ - live_orders_ / 16;
    return adding || (still_building && !random_.one_in(4));
  }

  /// A place in the book. Most orders end young, but any may be reached.
  std::size_t pick() {
    const std::uint32_t draw = random_.below(10);
    const std::size_t recent = draw < 7 ? 32 : 1'024;
    const std::size_t reach = draw == 9 ? book_.size() : std::min(recent, book_.size());
    return book_.size() - 1 - random_.below(reach);
  }

  /// The newest order takes the place, and with it the life expectancy.
  void erase(std::size_t place) {
    book_[place] = book_.back();
    book_.pop_back();
  }

  std::uint32_t draw_shares() {
    return random_.one_in(4) ? 1 + random_.below(99) : 100 * (1 + random_.rank(50));
  }

  /// Gives an order a new reference, price and size.
  void renew(Order& order) {
    const Listing& listing = listings_[order.listing];
    const Price away = listing.tick() * (1 + random_.rank(15));
    reference_ += 1 + random_.rank(15);
    order.reference = reference_;
    order.price = order.side == 'B' ? listing.price - away : listing.price + away;
    order.shares = draw_shares();
  }

  void add() {
    Order& order = book_.emplace_back();
    order.listing = random_.rank(listings_.size());
    order.side = random_.one_in(2) ? 'B' : 'S';
    renew(order);
    order.side_known = order.price_known = feed_->add(order);
  }

  void remove(std::size_t place) {
    feed_->remove(book_[place]);
    erase(place);
  }

  void replace(std::size_t place) {
    Order& order = book_[place];
    const std::uint64_t old_reference = order.reference;
    renew(order);
    order.price_known = feed_->replace(old_reference, order);
    order.side_known &= order.price_known;
  }

  void cancel_part(std::size_t place) {
    Order& order = book_[place];
    if (order.shares == 1) {
      remove(place);
      return;
    }
    const std::uint32_t shares = 1 + random_.below(order.shares - 1);
    feed_->cancel_part(order, shares);
    order.shares -= shares;
  }

  Bustable execute(std::size_t place) {
    Order& order = book_[place];
    Fill fill{order.listing, order.price, order.shares};
    if (random_.one_in(2)) {
      fill.shares = std::min(fill.shares, draw_shares());
    }
    if (random_.one_in(12)) {
      const Price tick = listings_[order.listing].tick();
      fill.price = order.side == 'B' ? order.price + tick : order.price - tick;
    }
    const Bustable done{order.listing, feed_->execute(order, fill)};
    order.shares -= fill.shares;
    if (order.shares == 0) {
      erase(place);
    }
    return done;
  }

  Bustable execute_hidden() {
    const std::uint32_t listing = random_.rank(listings_.size());
    const Price midpoint = listings_[listing].price + listings_[listing].tick() / 2;
    return {listing, feed_->execute_hidden({listing, midpoint, draw_shares()})};
  }

  std::unique_ptr<EquityFeed> feed_;
  std::span<Listing> listings_;
  std::size_t live_orders_;
  Random random_;
  std::vector<Order> book_;  ///< Roughly from old to new.
  RecentTrades<Bustable> recent_;
  std::uint64_t reference_ = 10'000;
};

}  // namespace

std::unique_ptr<Exchange> make_order_flow(std::unique_ptr<EquityFeed> feed,
                                          std::span<Listing> listings, std::size_t live_orders,
                                          Random random) {
  return std::make_unique<OrderFlow>(std::move(feed), listings, live_orders, random);
}

}  // namespace tapeline::market
