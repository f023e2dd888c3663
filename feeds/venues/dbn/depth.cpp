#include "feeds/venues/dbn/depth.hpp"

#include <array>
#include <optional>
#include <span>

#include "feeds/io/input/book_keeper.hpp"
#include "feeds/venues/dbn/publishers.hpp"

namespace tapeline::feeds::dbn {
namespace {

constexpr unsigned last_flag = 0x80;
constexpr unsigned top_of_book_flag = 0x40;
constexpr std::size_t levels_at = 48;
constexpr std::size_t level_size = 32;
constexpr std::size_t most_levels = 10;

/// It holds the top at the end of an interval, and its own times and action are a trade's.
constexpr bool is_sampled(Type type) noexcept {
  return type == Type::second_bbo || type == Type::minute_bbo || type == Type::second_cbbo ||
         type == Type::minute_cbbo;
}

constexpr bool names_venues(Type type) noexcept {
  return type == Type::cmbp_1 || type == Type::tcbbo || type == Type::second_cbbo ||
         type == Type::minute_cbbo;
}

PriceLevel level_of(std::int64_t price, std::uint32_t size) noexcept {
  return price == unset_price || size == unset_size || size == 0 ? PriceLevel{}
                                                                 : PriceLevel{price, size};
}

PriceLevel level_at(Record record, std::size_t depth, Side side) noexcept {
  const std::size_t at = levels_at + (depth * level_size);
  const std::size_t is_ask = side == Side::sell ? 1 : 0;
  return level_of(record.at<std::int64_t>(at + (8 * is_ask)),
                  record.at<std::uint32_t>(at + 16 + (4 * is_ask)));
}

}  // namespace

const TradeLayout* book_layout_of(Type type) noexcept {
  if (is_sampled(type)) {
    return names_venues(type) ? &consolidated_layout : &by_price_layout;
  }
  return type == Type::trade ? nullptr : trade_layout_of(type);
}

Depth::Depth(TradeOutlet& outlet) : outlet_(&outlet), books_(outlet.books()) {}

void Depth::apply(Record record, const TradeLayout& layout, const Trade& times,
                  Symbology::Found symbol) {
  const Type type = record.type();
  EventTime time{.ts_event = times.ts_event, .is_inferred = times.has(TradeFlag::time_inferred)};
  if (times.knows(TradeField::ts_recv)) {
    time.ts_recv = times.ts_recv;
  }
  if (layout.sequence != 0) {
    time.seq = record.at<std::uint32_t>(layout.sequence);
  }
  bool completes = (record.at<std::uint8_t>(layout.flags) & last_flag) != 0;
  bool has_levels = type != Type::mbo;
  if (is_sampled(type)) {
    time.ts_event = time.ts_recv.value_or(time.ts_event);
    time.is_inferred = completes = true;
  } else if (has_levels && record.bytes[layout.action] == 'T') {
    // Its levels are from before the trade. In tbbo they are all that is known of the prevailing
    // quote.
    const Kinds& kinds = outlet_->schema().kinds;
    has_levels = kinds.trades && kinds.needs_nbbo() && !kinds.quotes && !kinds.levels;
    if (has_levels) {
      --time.ts_event;
      completes = true;
    }
  }

  const FeedBooks::Id book = books_->open(symbol.instrument, symbol.has_symbol);
  const Publisher publisher = publisher_numbered(record.publisher());
  // A consolidator's quotes are of round lots already.
  if (!publisher.lists_us_shares || publisher.is_consolidated || publisher.venue.empty()) {
    books_->set_round_lot(book, 1, /*is_of_symbol=*/false);
  }
  if (names_venues(type) || publisher.venue.empty()) {
    books_->leave_out_of_nbbo(book);
    if (has_levels && completes) {
      give_consolidated(record, time, symbol);
    }
  }
  if (type == Type::mbo) {
    apply_order(book, record);
  } else if (has_levels) {
    apply_levels(book, record);
  }
  if (completes) {
    books_->complete(book, time);
  }
}

void Depth::apply_order(FeedBooks::Id book, Record record) {
  const auto order = record.at<std::uint64_t>(16);
  const auto price = record.at<std::int64_t>(by_order_layout.price);
  const auto size = record.at<std::uint32_t>(by_order_layout.size);
  const char action = record.bytes[by_order_layout.action];
  const Side side = side_lettered(record.bytes[by_order_layout.side]);
  const bool is_top = (record.at<std::uint8_t>(by_order_layout.flags) & top_of_book_flag) != 0;
  if (action == 'R') {
    books_->clear(book);
  } else if (action == 'A' && is_top && side != Side::unknown) {
    books_->set_side(book, side, std::array{level_of(price, size)});
  } else if (action == 'A' || action == 'M') {
    // An order with no price, as a market order before an auction is, rests at no level.
    books_->add(book, order, {price, price == unset_price ? 0 : size, side});
  } else if (action == 'C') {
    price == unset_price ? books_->remove(book, order) : books_->reduce(book, order, size);
  }
}

void Depth::apply_levels(FeedBooks::Id book, Record record) {
  const std::size_t depth = record.type() == Type::mbp_10 ? most_levels : 1;
  books_->mark_whole(book);
  for (const Side side : {Side::buy, Side::sell}) {
    std::array<PriceLevel, most_levels> levels{};
    for (std::size_t level = 0; level < depth; ++level) {
      levels[level] = level_at(record, level, side);
    }
    books_->set_side(book, side, std::span(levels).first(depth));
  }
}

void Depth::give_consolidated(Record record, const EventTime& time, Symbology::Found symbol) {
  const TradeSchema& schema = outlet_->schema();
  const Instrument& named = schema.names->instrument(symbol.instrument);
  if (!schema.needs_nbbo() || !symbol.has_symbol || !schema.selection.keeps_symbol(named.symbol)) {
    return;
  }
  const auto venue_at = [record](std::size_t offset) {
    return names_venues(record.type()) ? publisher_numbered(record.at<std::uint16_t>(offset)).venue
                                       : "";
  };
  Nbbo nbbo{.ts_event = time.ts_event,
            .ts_recv = time.ts_recv,
            .bid = level_at(record, 0, Side::buy),
            .ask = level_at(record, 0, Side::sell),
            .instrument = outlet_->recorded(venue_at(72), named.symbol, named.channel),
            .ask_venue = outlet_->conditions(venue_at(76))};
  nbbo.bid.size *= Trade::size_scale;
  nbbo.ask.size *= Trade::size_scale;
  nbbo.flags.set(QuoteFlag::time_inferred, time.is_inferred);
  Trade consolidated = record_of(nbbo);
  set_gives_way(consolidated, !names_venues(record.type()));
  outlet_->emit_own(consolidated);
}

}  // namespace tapeline::feeds::dbn
