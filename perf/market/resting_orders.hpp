#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <vector>

#include "perf/market/listings.hpp"
#include "perf/market/order.hpp"

namespace tapeline::market {

/// One venue's orders, in a queue at each price of each listing.
///
/// An order is named by its place. Places run from 0 to size(), roughly from old orders to new.
class RestingOrders {
 public:
  using Place = std::uint32_t;

  explicit RestingOrders(std::size_t listings) : sides_(2 * listings) {}

  [[nodiscard]] std::size_t size() const noexcept { return entries_.size(); }
  [[nodiscard]] bool empty() const noexcept { return entries_.empty(); }
  /// Only replace() may change an order's price.
  [[nodiscard]] Order& operator[](Place place) noexcept { return entries_[place].order; }

  [[nodiscard]] Touch touch(std::uint32_t listing) const noexcept {
    const std::vector<Queue>& bids = sides_[index_of(listing, 'B')];
    const std::vector<Queue>& asks = sides_[index_of(listing, 'S')];
    return {bids.empty() ? Touch::no_bid : bids.back().price,
            asks.empty() ? Touch::no_ask : asks.back().price};
  }

  /// The oldest order at the best price of a side that is not empty.
  [[nodiscard]] Place first_at_best(std::uint32_t listing, char side) const noexcept {
    return sides_[index_of(listing, side)].back().first;
  }
  /// The newest order at that price.
  [[nodiscard]] Place last_at_best(std::uint32_t listing, char side) const noexcept {
    return sides_[index_of(listing, side)].back().last;
  }

  void add(const Order& order) {
    entries_.push_back({order});
    enqueue(static_cast<Place>(entries_.size() - 1));
  }

  /// The new order keeps the place, but goes to the back of its queue.
  void replace(Place place, const Order& order) {
    dequeue(place);
    entries_[place].order = order;
    enqueue(place);
  }

  /// The order in the last place moves to this one.
  void erase(Place place) {
    dequeue(place);
    if (place != entries_.size() - 1) {
      const Entry& moved = entries_[place] = entries_.back();
      redirect_neighbours(moved, place, place);
    }
    entries_.pop_back();
  }

 private:
  static constexpr Place none = std::numeric_limits<Place>::max();

  struct Entry {
    Order order;
    Place ahead = none;
    Place behind = none;
  };
  struct Queue {
    Price price = 0;
    Place first = none;
    Place last = none;
  };

  static std::size_t index_of(std::uint32_t listing, char side) noexcept {
    return 2 * std::size_t{listing} + (side == 'B' ? 0 : 1);
  }

  std::vector<Queue>& side_of(const Order& order) noexcept {
    return sides_[index_of(order.listing, order.side)];
  }

  /// Finds the queue at the order's price, or where it belongs. Most are a few steps from the best.
  std::vector<Queue>::iterator find_queue(const Order& order) noexcept {
    // Inverting the bits reverses the order of asks, without a branch on the side in the loop.
    const Price flip = order.side == 'B' ? 0 : ~Price{0};
    std::vector<Queue>& side = side_of(order);
    auto queue = side.end();
    while (queue != side.begin() && (std::prev(queue)->price ^ flip) >= (order.price ^ flip)) {
      --queue;
    }
    return queue;
  }

  void enqueue(Place place) {
    Entry& entry = entries_[place];
    std::vector<Queue>& side = side_of(entry.order);
    auto queue = find_queue(entry.order);
    if (queue == side.end() || queue->price != entry.order.price) {
      queue = side.insert(queue, Queue{.price = entry.order.price});
    }
    entry.ahead = queue->last;
    entry.behind = none;
    (queue->last == none ? queue->first : entries_[queue->last].behind) = place;
    queue->last = place;
  }

  void dequeue(Place place) {
    const Entry& entry = entries_[place];
    if (entry.ahead == none && entry.behind == none) {
      side_of(entry.order).erase(find_queue(entry.order));
    } else {
      redirect_neighbours(entry, entry.behind, entry.ahead);
    }
  }

  /// Makes the links to `entry` lead elsewhere: the one from ahead of it, and the one from behind.
  void redirect_neighbours(const Entry& entry, Place from_ahead, Place from_behind) noexcept {
    (entry.ahead == none ? find_queue(entry.order)->first : entries_[entry.ahead].behind) =
        from_ahead;
    (entry.behind == none ? find_queue(entry.order)->last : entries_[entry.behind].ahead) =
        from_behind;
  }

  std::vector<Entry> entries_;
  std::vector<std::vector<Queue>> sides_;  ///< Each runs from its worst price to its best.
};

}  // namespace tapeline::market
