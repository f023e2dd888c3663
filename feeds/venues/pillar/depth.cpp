#include "feeds/venues/pillar/depth.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace tapeline::feeds::pillar {
namespace {

Side side_at(const Message& message, std::size_t offset) noexcept {
  const char letter = message.bytes[offset];
  return static_cast<Side>((letter == 'B' ? 1 : 0) + (letter == 'S' ? 2 : 0));
}

}  // namespace

void Depth::apply(const Message& message) {
  static constexpr auto least_sizes = [] {
    std::array<std::uint8_t, 256> sizes{};
    for (std::size_t type = 0; type < sizes.size(); ++type) {
      sizes[type] = static_cast<std::uint8_t>(least_size_for_books(static_cast<Type>(type)));
    }
    return sizes;
  }();
  const Type type = message.type();
  const std::size_t least =
      least_sizes[std::min(static_cast<std::size_t>(type), least_sizes.size() - 1)];
  if (least == 0) {
    return;
  }
  if (message.bytes.size() < least) [[unlikely]] {
    apply_short(message);
    return;
  }
  if (!takes_second_from_clock(type)) [[unlikely]] {
    apply_to_symbol(message);
    return;
  }
  const std::uint32_t index = message.at(8);
  const Symbol* const symbol = symbol_at(index);
  if (symbol == nullptr) [[unlikely]] {
    symbols_[index].has_missed_orders = true;
    if (!std::exchange(has_met_unmapped_, true)) {
      stream_.loss(
          "orders or quotes came for symbols that no mapping had named, and were left out. Add "
          "NYSE's symbol file with ,symbol_map=FILE, or pass <<allow-loss>>.");
    }
    return;
  }
  type == Type::quote ? apply_quote(message, *symbol) : apply_order(message, *symbol);

  const std::uint32_t nanoseconds = message.at(4);
  if (books_->has_news(symbol->book) && nanoseconds < nanoseconds_per_second) {
    const std::optional<std::uint32_t> second = clock_->second_of(index);
    const std::int64_t time = second ? (*second * nanoseconds_per_second) + nanoseconds
                                     : nearest_time(nanoseconds, message.sent());
    books_->complete(symbol->book, message.source->at(time, /*is_inferred=*/!second));
    if (second && clock_->has_one_partition()) {
      message.source->advance(time);
    }
  }
}

void Depth::prefetch(std::string_view message) noexcept {
  const Symbol* const symbol =
      message.size() >= 24 ? symbols_.find(wire::little<std::uint32_t>(message, 8)) : nullptr;
  if (symbol != nullptr && symbol->price_unit != 0) [[likely]] {
    books_->prefetch(symbol->book);
    books_->prefetch_order(symbol->book, wire::little<std::uint64_t>(message, 16));
    if (Message{message}.type() == Type::replace_order && message.size() >= 32) {
      books_->prefetch_order(symbol->book, wire::little<std::uint64_t>(message, 24));
    }
  }
}

inline const Depth::Symbol* Depth::symbol_at(std::uint32_t index) {
  Symbol& symbol = symbols_[index];
  if (symbol.price_unit == 0) [[unlikely]] {
    Listing& listing = directory_->listing(index);
    if (!listing.is_mapped()) {
      return nullptr;
    }
    symbol.price_unit = price_units[listing.mapping.price_scale];
    symbol.book = books_->open(directory_->instrument(listing, directory_->market_of(listing)));
    books_->set_round_lot(symbol.book, listing.mapping.round_lot);
    if (std::exchange(symbol.has_missed_orders, false)) {
      books_->mark_stale(symbol.book);
    }
  }
  return &symbol;
}

inline void Depth::apply_order(const Message& message, const Symbol& symbol) {
  const auto order = message.at<std::uint64_t>(16);
  const auto price_at = [&](std::size_t offset) {
    return message.at<std::int32_t>(offset) * symbol.price_unit;
  };
  switch (message.type()) {
    case Type::add_order:
      return books_->add(symbol.book, order, {price_at(24), message.at(28), side_at(message, 32)});
    case Type::delete_order:
      return books_->remove(symbol.book, order);
    case Type::modify_order:
      return books_->modify(symbol.book, order, price_at(24), message.at(28));
    case Type::execution:
      return books_->reduce(symbol.book, order, message.at(32));
    default:
      return books_->replace(symbol.book, order, message.at<std::uint64_t>(24), price_at(32),
                             message.at(36));
  }
}

void Depth::apply_quote(const Message& message, const Symbol& symbol) {
  const auto side = [&](std::size_t offset) {
    return FeedBooks::Quoted{
        {message.at<std::int32_t>(offset) * symbol.price_unit, message.at(offset + 4)}};
  };
  books_->set_quote(symbol.book, side(24), side(16));
}

void Depth::apply_to_symbol(const Message& message) {
  const Type type = message.type();
  const std::uint32_t index = message.at(type == Type::mapping ? 4 : 12);
  if (type == Type::mapping) {
    symbols_[index].price_unit = 0;
  }
  const Symbol* const symbol = symbol_at(index);
  if (symbol == nullptr || type == Type::mapping) {
    symbols_[index].has_missed_orders |= type == Type::add_order_refresh;
    return;
  }
  if (type == Type::add_order_refresh) {
    // A refresh has no end mark, so its book is complete only at the symbol's next other message.
    books_->add(
        symbol->book, message.at<std::uint64_t>(20),
        {message.at<std::int32_t>(28) * symbol->price_unit, message.at(32), side_at(message, 36)});
    return;
  }
  const char status = type == Type::security_status ? message.bytes[20] : 'X';
  if (status == 'X') {
    books_->clear(symbol->book);
  }
  // A change of session leaves a symbol halted for as long as it has a reason.
  const bool has_reason = type == Type::security_status && message.bytes[21] != '~';
  if (status == '4' || status == '6') {
    books_->set_halted(symbol->book, FeedBooks::Halt::of_market, true);
  } else if (status == '5' || !has_reason) {
    books_->set_halted(symbol->book, FeedBooks::Halt::of_market, false);
  }
  if (message.at(8) < nanoseconds_per_second) {
    books_->complete(symbol->book,
                     message.source->at((message.at(4) * nanoseconds_per_second) + message.at(8)));
  }
}

void Depth::apply_short(const Message& message) {
  if (takes_second_from_clock(message.type()) && message.bytes.size() >= 12) {
    if (const Symbol* const symbol = symbol_at(message.at(8))) {
      books_->mark_stale(symbol->book);
    }
  }
}

}  // namespace tapeline::feeds::pillar
