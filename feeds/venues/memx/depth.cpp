#include "feeds/venues/memx/depth.hpp"

#include <algorithm>
#include <limits>

#include "feeds/venues/memx/orders.hpp"

namespace tapeline::feeds::memx {

void Depth::apply(const FeedMessage& message, const RestingOrder& before) {
  const std::string_view bytes = message.bytes();
  const Template type = template_of(bytes);
  if (!names_security(type)) [[unlikely]] {
    return;
  }
  Listing& listing = listing_of(security_of(bytes));
  switch (type) {
    case Template::order_added: {
      if (before.size > 0) [[unlikely]] {
        add_shares(listing.book, before, -std::int64_t{before.size});
      }
      const RestingOrder order = order_added_by(bytes);
      add_shares(listing.book, order, order.size);
      listing.has_had_orders = true;
      break;
    }
    case Template::order_deleted:
      add_shares(listing.book, before, -std::int64_t{before.size});
      break;
    case Template::order_reduced:
    case Template::order_executed:
      add_shares(listing.book, before,
                 -std::int64_t{std::min(shares_taken_by(bytes), before.size)});
      if (before.side != Side::unknown && shares_taken_by(bytes) > before.size) [[unlikely]] {
        books_->mark_stale(listing.book);
      }
      break;
    case Template::clear_book:
      books_->clear(listing.book);
      listing.has_had_orders = false;
      break;
    case Template::trading_status:
      listing.is_halted = is_halt(bytes);
      books_->set_halted(listing.book, FeedBooks::Halt::of_market, listing.is_halted);
      break;
    case Template::directory:
      list(message, listing);
      break;
    default:
      return;
  }
  complete(listing.book, message);
}

void Depth::lose(const FeedMessage& message) {
  const FeedBooks::Id book = listing_of(security_of(message.bytes())).book;
  books_->mark_stale(book);
  // Without a sound header its time may be anything, so the news waits for the book's next event.
  if (schema_of(message.bytes()) == Schema::depth) {
    complete(book, message);
  }
}

Depth::Listing& Depth::open(std::uint16_t security) {
  listings_.resize(std::max(listings_.size(), std::size_t{security} + 1));
  Listing& listing = listings_[security];
  listing.book = books_->open(directory_->instrument_of(security), directory_->is_named(security));
  listing.is_open = true;
  return listing;
}

void Depth::list(const FeedMessage& message, Listing& listing) {
  const FeedBooks::Id old_book = listing.book;
  open(security_of(message.bytes()));
  // The orders that it had under its old name will be taken from the wrong book.
  if (listing.book != old_book && listing.has_had_orders) {
    books_->mark_stale(old_book);
    complete(old_book, message);
    books_->mark_stale(listing.book);
  }
  if (const auto lot = wire::big<std::uint32_t>(message.bytes(), 28);
      lot != std::numeric_limits<std::uint32_t>::max()) {
    books_->set_round_lot(listing.book, lot);
  }
  books_->set_halted(listing.book, FeedBooks::Halt::of_market, listing.is_halted);
}

// An order that is not known has no side, which the books count.
void Depth::add_shares(FeedBooks::Id book, const RestingOrder& order, std::int64_t shares) {
  if (const std::optional<std::int64_t> price = scaled_price(order.price)) [[likely]] {
    books_->add_to_level(book, order.side, *price, shares);
  } else {
    books_->mark_stale(book);
  }
}

// With no time, its news waits for the book's next event.
void Depth::complete(FeedBooks::Id book, const FeedMessage& message) {
  if (const std::int64_t time = time_of(message.bytes()); time >= 0 && books_->has_news(book)) {
    books_->complete(book, message.at(time));
  }
}

}  // namespace tapeline::feeds::memx
