#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "feeds/venues/cboe/listings.hpp"
#include "feeds/venues/cboe/orders.hpp"

namespace tapeline::feeds::cboe {

/// Keeps a unit's books from its Orders, which trades need anyway. Each message is an event. With
/// no `time`, a book's news waits for its next event.
class Depth {
 public:
  /// All must outlive it.
  Depth(FeedBooks& books, Listings& listings, Orders& orders) noexcept
      : books_(&books), listings_(&listings), orders_(&orders) {}

  /// Applies a sound message about an order to that order, and to its book.
  void apply(Message message, const std::optional<EventTime>& time);
  /// The listing has a new status.
  void follow_status(const Listing& listing, const std::optional<EventTime>& time);
  /// The unit has no orders any more, so every book is empty and whole.
  void clear(const std::optional<EventTime>& time);

  /// For an order whose place in the table is being fetched.
  void prefetch(Message message) noexcept;

 private:
  /// An order's details can be fetched only once its place has come, and its book once they have.
  static constexpr std::size_t stage = 4;

  /// Returns the book.
  FeedBooks::Id add_shares(const Orders::Resting& order, std::int64_t shares);
  void set_halts(const Listing& listing) noexcept;
  void complete(FeedBooks::Id book, const std::optional<EventTime>& time);
  void prefetch_book(Symbol symbol) noexcept;

  FeedBooks* books_;
  Listings* listings_;
  Orders* orders_;
  std::array<std::uint64_t, 2 * stage> fetched_{};  // The ids of the last orders.
  std::size_t fetches_ = 0;
};

}  // namespace tapeline::feeds::cboe
