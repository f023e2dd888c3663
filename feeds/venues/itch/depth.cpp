#include "feeds/venues/itch/depth.hpp"

#include <algorithm>

namespace tapeline::feeds::itch {

bool Depth::apply_other(std::string_view message, DayState& day) {
  const char type = message[0];
  if (changes_order(type)) {
    const Order old = day.orders.terms_of(ref_of(message));
    const std::uint32_t shares = type == 'U' ? old.shares : wire::big<std::uint32_t>(message, 19);
    take(old, std::min(shares, old.shares));
    if (old.side != Side::unknown && shares > old.shares) [[unlikely]] {
      books_->mark_stale(book_);
    }
    if (old.side != Side::unknown && type == 'U') {
      const auto ref = wire::big<std::uint64_t>(message, 19);
      if (const Order namesake = day.orders.terms_of(ref);
          namesake.shares > 0 && ref != ref_of(message)) [[unlikely]] {
        take(namesake, namesake.shares);
      }
      books_->add_to_level(book_, old.side, wire::big<std::uint32_t>(message, 31) * price_unit,
                           wire::big<std::uint32_t>(message, 27));
    }
  } else if (type == 'R') {
    books_->set_round_lot(book_, wire::big<std::uint32_t>(message, 21));
  } else if (const Stock& stock = stocks_[locate_of(message)]; type == 'H') {
    books_->set_halted(book_, FeedBooks::Halt::of_market, stock.is_halted_by_market);
  } else {
    books_->set_halted(book_, FeedBooks::Halt::of_venue, stock.is_halted_by_venue);
  }
  return books_->has_news(book_);
}

bool Depth::learn_state(std::string_view message, DayState& day) {
  const char type = message[0];
  if (type != 'R' && type != 'H' && (type != 'h' || !is_own_venue(message[19], day))) {
    return false;
  }
  day.symbols.learn(locate_of(message), &message[11]);
  book_ = book_of(message, day);
  if (Stock& stock = stocks_[locate_of(message)]; type == 'H') {
    stock.is_halted_by_market = message[19] != 'T';
  } else if (type == 'h') {
    stock.is_halted_by_venue = message[20] == 'H';
  }
  return true;
}

void Depth::restore_halts(std::string_view message) {
  const Stock& stock = stocks_[locate_of(message)];
  books_->set_halted(book_, FeedBooks::Halt::of_market, stock.is_halted_by_market);
  books_->set_halted(book_, FeedBooks::Halt::of_venue, stock.is_halted_by_venue);
}

FeedBooks::Id Depth::open(std::uint16_t locate, DayState& day) {
  Trade named;
  day.symbols.identify(named, locate, nullptr, stream_);
  stocks_.resize(std::max(stocks_.size(), std::size_t{locate} + 1));
  const Stock before = stocks_[locate];
  const FeedBooks::Id book = books_->open(named.instrument, !named.has(TradeFlag::no_symbol));
  // The orders that it had under its old name will be taken from the wrong book.
  if (before.is_open && before.book != book && before.spelling != 0) {
    books_->mark_stale(before.book);
    books_->mark_stale(book);
  }
  stocks_[locate] = {day.symbols.spelling(locate), book, true};
  return book;
}

// Where neither the feed nor venue= names the venue, a halt on any of them withdraws it.
bool Depth::is_own_venue(char letter, const DayState& day) const noexcept {
  const std::string_view venue =
      stream_.venue() ? std::string_view(*stream_.venue()) : day.symbols.venue();
  const bool is_of_nasdaq = venue == "XNAS" || venue == "XBOS" || venue == "XPSX";
  return !is_of_nasdaq || (letter == 'Q' && venue == "XNAS") ||
         (letter == 'B' && venue == "XBOS") || (letter == 'X' && venue == "XPSX");
}

}  // namespace tapeline::feeds::itch
