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

  /// Before the message is applied to `day`. Returns whether its book has news.
  [[nodiscard, gnu::always_inline]] bool apply(std::string_view message, DayState& day) {
    static constexpr std::array<nasdaq::Shape, 3> shapes{{{'A', 36}, {'F', 40}, {'D', 19}}};
    static constexpr nasdaq::Lengths adds_and_deletes(shapes);
    if (adds_and_deletes[message[0]] == 0) {
      return apply_other(message, day) && books_->has_news(book_);
    }
    const Order old = day.orders.terms_of(ref_of(message));
    if (message[0] == 'D') {
      book_ = book_of(message, day);
      return take(old, old.shares);
    }
    day.symbols.learn(locate_of(message), &message[24]);
    book_ = book_of(message, day);
    if (old.shares > 0) [[unlikely]] {
      take(old, old.shares);
    }
    return books_->add_to_level(book_, side_lettered(message[19]),
                                wire::big<std::uint32_t>(message, 32) * price_unit,
                                wire::big<std::uint32_t>(message, 20));
  }

  /// After that. The date must have followed the message. `time_at` makes an EventTime of its
  /// instant.
  [[gnu::always_inline]] void complete(const TradingDate& date, const auto& time_at) {
    // With no time, its news waits for the book's next event.
    if (const std::optional<std::int64_t> instant = date.instant()) [[likely]] {
      books_->complete(book_, time_at(*instant));
    }
  }

  /// As FeedBooks'.
  void prefetch(std::string_view message) const noexcept {
    if (locate_of(message) < stocks_.size()) {
      books_->prefetch(stocks_[locate_of(message)].book);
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

  /// An order that is not known has no side, which the books count.
  bool take(Order order, std::uint32_t shares) {
    return books_->add_to_level(book_, order.side, order.price * price_unit, -std::int64_t{shares});
  }

  /// Returns whether the message is about a book.
  [[nodiscard]] bool apply_other(std::string_view message, DayState& day);
  [[nodiscard]] FeedBooks::Id open(std::uint16_t locate, DayState& day);
  [[nodiscard]] bool is_own_venue(char letter) const noexcept;

  FeedStream stream_;
  FeedBooks* books_;
  FeedBooks::Id book_{};            // That of the last message.
  std::pmr::vector<Stock> stocks_;  // By locate.
};

}  // namespace tapeline::feeds::itch
