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
    return apply(message, day, [](FeedBooks::Id /*book*/) { return true; });
  }

  /// The same, but the book is left alone unless `may_change` it.
  [[nodiscard, gnu::always_inline]] bool apply(std::string_view message, DayState& day,
                                               const auto& may_change) {
    static constexpr std::array<nasdaq::Shape, 3> shapes{{{'A', 36}, {'F', 40}, {'D', 19}}};
    static constexpr nasdaq::Lengths adds_and_deletes(shapes);
    if (adds_and_deletes[message[0]] == 0) {
      return find_book(message, day) && may_change(book_) && apply_other(message, day);
    }
    const Order old = day.orders.terms_of(ref_of(message));
    if (message[0] == 'D') {
      book_ = book_of(message, day);
      return may_change(book_) && take(old, old.shares);
    }
    day.symbols.learn(locate_of(message), &message[24]);
    book_ = book_of(message, day);
    if (!may_change(book_)) [[unlikely]] {
      return false;
    }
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
      complete(time_at(*instant));
    }
  }
  [[gnu::always_inline]] void complete(const EventTime& time) { books_->complete(book_, time); }

  /// Gives the book of the last message its stock's halts, whether it was changed for them or not.
  void restore_halts(std::string_view message);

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
    bool is_halted_by_market = false;
    bool is_halted_by_venue = false;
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

  [[nodiscard]] static bool changes_order(char type) noexcept {
    return type == 'E' || type == 'C' || type == 'X' || type == 'U';
  }

  // These three are for messages other than adds and deletes.

  /// Returns whether the message is about a book.
  [[nodiscard, gnu::always_inline]] bool find_book(std::string_view message, DayState& day) {
    if (!changes_order(message[0])) {
      return learn_state(message, day);
    }
    book_ = book_of(message, day);
    return true;
  }
  /// The same, for a message that changes no order.
  [[nodiscard]] bool learn_state(std::string_view message, DayState& day);
  /// Returns whether the book has news.
  [[nodiscard]] bool apply_other(std::string_view message, DayState& day);

  [[nodiscard]] FeedBooks::Id open(std::uint16_t locate, DayState& day);
  [[nodiscard]] bool is_own_venue(char letter, const DayState& day) const noexcept;

  FeedStream stream_;
  FeedBooks* books_;
  FeedBooks::Id book_{};            // That of the last message.
  std::pmr::vector<Stock> stocks_;  // By locate.
};

}  // namespace tapeline::feeds::itch
