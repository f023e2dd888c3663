#include "feeds/venues/cboe/depth.hpp"

#include <utility>

namespace tapeline::feeds::cboe {

// An order that is not known names no book. It can come only after a loss, which made them all
// stale.
void Depth::apply(Message message, const std::optional<EventTime>& time) {
  const std::optional<Orders::Resting> before = orders_->find(message.order());
  orders_->apply(message);
  const std::optional<Orders::Resting> now =
      message.action() == Action::remove ? std::nullopt : orders_->find(message.order());
  if (before && now && before->price == now->price && before->symbol == now->symbol &&
      before->side == now->side) {
    complete(add_shares(*now, std::int64_t{now->shares} - before->shares), time);
    return;
  }
  if (before) {
    const FeedBooks::Id book = add_shares(*before, -std::int64_t{before->shares});
    const bool takes_shares =
        message.action() == Action::reduce || message.action() == Action::execute;
    if (takes_shares && message.shares() > before->shares) [[unlikely]] {
      books_->mark_stale(book);
    }
    if (!now || now->symbol != before->symbol) {
      complete(book, time);
    }
  }
  if (now) {
    complete(add_shares(*now, now->shares), time);
  }
}

void Depth::follow_status(const Listing& listing, const std::optional<EventTime>& time) {
  set_halts(listing);
  complete(listing.book, time);
}

void Depth::clear(const std::optional<EventTime>& time) {
  for (const Listing& listing : listings_->all()) {
    books_->clear(listing.book);
    complete(listing.book, time);
  }
  // That makes whole the books of symbols yet to be seen, but it also lifts the halts.
  books_->start_day(/*saw_opening=*/true);
  for (const Listing& listing : listings_->all()) {
    set_halts(listing);
  }
}

void Depth::prefetch(Message message) noexcept {
  if (message.action() == Action::add && message.is_whole()) {
    prefetch_book(message.symbol());
    return;
  }
  const std::uint64_t earliest =
      std::exchange(fetched_[fetches_ % fetched_.size()], message.order());
  orders_->prefetch_details(fetched_[(fetches_++ + stage) % fetched_.size()]);
  if (const std::optional<Orders::Resting> order = orders_->find(earliest)) {
    prefetch_book(order->symbol);
  }
}

// A cut restates at a price of 0 an order whose price a gap has put in doubt.
FeedBooks::Id Depth::add_shares(const Orders::Resting& order, std::int64_t shares) {
  const FeedBooks::Id book = listings_->of(order.symbol).book;
  if (order.price != 0 && shares != 0) [[likely]] {
    books_->add_to_level(book, order.side, order.price, shares);
  }
  return book;
}

void Depth::set_halts(const Listing& listing) noexcept {
  books_->set_halted(listing.book, FeedBooks::Halt::of_market,
                     listing.status == 'H' || listing.status == 'Q');
  books_->set_halted(listing.book, FeedBooks::Halt::of_venue,
                     listing.status == 'S' || listing.status == 'A');
}

void Depth::complete(FeedBooks::Id book, const std::optional<EventTime>& time) {
  if (time) [[likely]] {
    books_->complete(book, *time);
  }
}

void Depth::prefetch_book(Symbol symbol) noexcept {
  if (const Listing* const listing = listings_->find(symbol)) {
    books_->prefetch(listing->book);
  }
}

}  // namespace tapeline::feeds::cboe
