#include "feeds/venues/memx/depth.hpp"

#include <algorithm>
#include <limits>

namespace tapeline::feeds::memx {

void Depth::apply(const FeedMessage& message) {
  const std::string_view bytes = message.bytes();
  const Template type = template_of(bytes);
  if (!names_security(type)) [[unlikely]] {
    return;
  }
  Listing& listing = listing_of(security_of(bytes));
  switch (type) {
    case Template::order_added:
      add_order(listing.book, bytes);
      listing.has_had_orders = true;
      break;
    case Template::order_deleted:
      books_->remove(listing.book, order_id_of(bytes));
      break;
    case Template::order_reduced:
    case Template::order_executed:
      books_->reduce(listing.book, order_id_of(bytes), shares_taken_by(bytes));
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
  // The orders that it had under its old name stay in the wrong book.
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

void Depth::add_order(FeedBooks::Id book, std::string_view message) {
  if (const std::optional<std::int64_t> price = price_at(message, added_shares_at + 4)) [[likely]] {
    books_->add(book, order_id_of(message),
                {*price, wire::big<std::uint32_t>(message, added_shares_at),
                 side_lettered(message[order_id_end])});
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
