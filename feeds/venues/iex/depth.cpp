#include "feeds/venues/iex/depth.hpp"

#include <algorithm>

namespace tapeline::feeds::iex {
namespace {

constexpr std::string_view types_of_orders = "aMRLC";

Side side_lettered(char letter) noexcept {
  return static_cast<Side>((letter == '8' ? 1 : 0) + (letter == '5' ? 2 : 0));
}

}  // namespace

void Depth::apply(const FeedMessage& message) {
  const std::string_view bytes = message.bytes();
  if (bytes.size() < symbol_end || size_for_books(bytes[0]) == 0) {
    return;
  }
  const std::int64_t time = time_of(bytes);
  if (!open_events_.empty() && open_events_.back().second.ts_event != time) {
    end_events();
  }
  Symbols::Symbol& symbol = symbols_->of(message);
  const FeedBooks::Id book =
      symbol.book ? *symbol.book : symbol.book.emplace(books_->open(symbol.instrument));
  if (bytes.size() < size_for_books(bytes[0]) || !apply_to(book, bytes)) [[unlikely]] {
    books_->mark_stale(book);
  }
  const bool has_more_to_come = side_lettered(bytes[0]) != Side::unknown && bytes[1] == 0;
  if (time < 0 || has_more_to_come) {
    return;
  }
  if (types_of_orders.find(bytes[0]) == std::string_view::npos) {
    books_->complete(book, message.at(time));
    return;
  }
  std::erase_if(open_events_, [book](const auto& event) { return event.first == book; });
  open_events_.emplace_back(book, message.at(time));
}

void Depth::end_events() {
  for (const auto& [book, time] : open_events_) {
    books_->complete(book, time);
  }
  open_events_.clear();
}

bool Depth::apply_to(FeedBooks::Id book, std::string_view message) {
  const auto size_at = [message](std::size_t offset) {
    return wire::little<std::uint32_t>(message, offset);
  };
  const auto order = [message] { return wire::little<std::uint64_t>(message, 18); };
  bool has_prices = true;
  const auto price = [&](std::size_t offset) {
    const std::optional<std::int64_t> found = price_at(message, offset);
    has_prices = has_prices && found;
    return found.value_or(0);
  };
  constexpr unsigned not_tradable = 0x80;
  switch (message[0]) {
    case 'Q':
      books_->set_quote(book, FeedBooks::Quoted{{price(22), size_at(18)}},
                        FeedBooks::Quoted{{price(30), size_at(38)}});
      books_->set_halted(book, FeedBooks::Halt::of_quote,
                         (wire::little<std::uint8_t>(message, 1) & not_tradable) != 0);
      break;
    case 'a':
      books_->add(book, order(), {price(30), size_at(26), side_lettered(message[1])});
      break;
    case 'M':
      books_->modify(book, order(), price(30), size_at(26));
      break;
    case 'R':
      books_->remove(book, order());
      break;
    case 'L':
      books_->reduce(book, order(), size_at(26));
      break;
    case 'C':
      books_->clear(book);
      break;
    case 'H':
      books_->set_halted(book, FeedBooks::Halt::of_market, message[1] != 'T');
      break;
    case 'O':
      books_->set_halted(book, FeedBooks::Halt::of_venue, message[1] == 'O');
      break;
    case 'D':
      books_->set_round_lot(book, size_at(18));
      break;
    default:
      books_->set_level(book, side_lettered(message[0]), price(22), size_at(18));
  }
  return has_prices;
}

}  // namespace tapeline::feeds::iex
