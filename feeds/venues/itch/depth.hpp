#pragma once

#include <array>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <string_view>
#include <vector>

#include <tapeline/feeds/feed_books.hpp>
#include <tapeline/feeds/protocol.hpp>

#include "feeds/io/input/trading_date.hpp"
#include "feeds/venues/itch/day.hpp"

namespace tapeline::feeds::itch {

/// Keeps the books, for captures and day files alike. The orders are those of the DayState, which
/// trades need anyway. Each message is an event, and must be long enough for its type.
class Depth {
 public:
  /// The run must want books.
  explicit Depth(FeedStream stream)
      : stream_(stream), books_(stream.books()), stocks_(stream.memory()) {}

  /// Before the message is applied to `day`. Returns the book that it concerns, if that has news.
  [[nodiscard, gnu::always_inline]] std::optional<FeedBooks::Id> apply(std::string_view message,
                                                                       DayState& day) {
    static constexpr std::array<nasdaq::Shape, 3> shapes{{{'A', 36}, {'F', 40}, {'D', 19}}};
    static constexpr nasdaq::Lengths adds_and_deletes(shapes);
    if (adds_and_deletes[message[0]] == 0) {
      return apply_other(message, day);
    }
    const std::optional<Order> old = day.orders.find(ref_of(message));
    if (message[0] == 'D') {
      const FeedBooks::Id book = book_of(message, day);
      take(book, old, old.value_or(Order{}).shares);
      return with_news(book);
    }
    day.symbols.learn(locate_of(message), &message[24]);
    const FeedBooks::Id book = book_of(message, day);
    if (old) [[unlikely]] {
      take(book, old, old->shares);
    }
    books_->add_to_level(book, side_lettered(message[19]),
                         wire::big<std::uint32_t>(message, 32) * price_unit,
                         wire::big<std::uint32_t>(message, 20));
    return with_news(book);
  }

  /// For a book that apply() has returned. The date must have followed the message, and gives
  /// `ts_event`.
  void complete(FeedBooks::Id book, EventTime time, const TradingDate& date);

  /// As FeedBooks'.
  void prefetch(std::string_view message) const noexcept {
    if (locate_of(message) < stocks_.size()) {
      books_->prefetch(stocks_[locate_of(message)].book);
    }
  }
  void prefetch_levels(std::string_view message) const noexcept {
    if (locate_of(message) < stocks_.size() && stocks_[locate_of(message)].is_open) {
      books_->prefetch_levels(stocks_[locate_of(message)].book);
    }
  }

  /// Each session numbers its stocks anew.
  void forget_stocks() noexcept { stocks_.clear(); }

 private:
  struct Stock {
    std::uint64_t spelling = 0;
    FeedBooks::Id book{};
    bool is_open = false;
  };

  [[nodiscard]] FeedBooks::Id book_of(std::string_view message, DayState& day) {
    const std::uint16_t locate = locate_of(message);
    const bool is_known = locate < stocks_.size() && stocks_[locate].is_open &&
                          stocks_[locate].spelling == day.symbols.spelling(locate);
    return is_known ? stocks_[locate].book : open(locate, day);
  }

  [[nodiscard]] std::optional<FeedBooks::Id> with_news(FeedBooks::Id book) const noexcept {
    return books_->has_news(book) ? std::optional(book) : std::nullopt;
  }

  /// An order that is not known has no side, which the books count.
  void take(FeedBooks::Id book, const std::optional<Order>& order, std::uint32_t shares) {
    const Order terms = order.value_or(Order{});
    books_->add_to_level(book, terms.side, terms.price * price_unit, -std::int64_t{shares});
  }

  [[nodiscard]] std::optional<FeedBooks::Id> apply_other(std::string_view message, DayState& day);
  [[nodiscard]] FeedBooks::Id open(std::uint16_t locate, DayState& day);
  [[nodiscard]] bool is_own_venue(char letter) const noexcept;

  FeedStream stream_;
  FeedBooks* books_;
  std::pmr::vector<Stock> stocks_;  // By locate.
};

}  // namespace tapeline::feeds::itch
