#include "perf/market/quote_tables.hpp"

#include "perf/market/csv_fields.hpp"

namespace tapeline::market {
namespace {

// Each of these ends with the comma that comes before the next field.

void begin_row(std::string& row, const TrueChange& cause) {
  row.clear();
  append_number(row, cause.time);
  row += ',';
  if (cause.received) {
    append_number(row, *cause.received);
  }
  row += ',';
}

void append_offer(std::string& row, const Offer& offer) {
  if (offer.size != 0) {
    append_price(row, offer.price);
  }
  append_number(row += ',', offer.size);
  row += ',';
}

void append_best(std::string& row, const BestOffer& best) {
  append_offer(row, best.offer);
  row.append(best.offer.size == 0 ? "" : mic_of(best.venue)).append(",");
}

}  // namespace

QuoteTables::QuoteTables(OutputDirectory& directory)
    : quotes_(&directory.open("quotes.csv")), nbbo_(&directory.open("nbbo.csv")) {
  quotes_->write("ts_event,ts_recv,venue,symbol,bid,bid_size,ask,ask_size,seq,flags\n");
  nbbo_->write("ts_event,ts_recv,symbol,bid,bid_size,bid_venue,ask,ask_size,ask_venue,flags\n");
}

void QuoteTables::write_before(std::int64_t horizon, std::deque<Stream>& streams) {
  while (Stream* const stream = earliest_before(horizon, streams, &Stream::unwritten_changes)) {
    std::deque<TrueChange>& changes = stream->unwritten_changes();
    const Venue venue = stream->channel().venue;
    const TrueChange cause = changes.front();
    Symbol& symbol = symbols_[cause.change.symbol];
    for (; !changes.empty() && changes.front().sequence == cause.sequence; changes.pop_front()) {
      const LevelChange& change = changes.front().change;
      if (change.side == 'B') {
        symbol.book.bids.apply(venue, change);
      } else {
        symbol.book.asks.apply(venue, change);
      }
    }
    write_quote_if_changed(symbol, venue, cause);
    write_nbbo_if_changed(symbol, venue, cause);
  }
}

void QuoteTables::write_quote_if_changed(Symbol& symbol, Venue venue, const TrueChange& cause) {
  const std::pair quote{symbol.book.bids.top(venue, 1), symbol.book.asks.top(venue, 1)};
  if (std::exchange(symbol.quotes[index_of(venue)], quote) == quote) {
    return;
  }
  const auto is_odd_lot = [&](const Offer& offer) {
    return offer.size != 0 && offer.size < cause.change.round_lot;
  };
  begin_row(row_, cause);
  row_.append(mic_of(venue)).append(",").append(cause.change.symbol).append(",");
  append_offer(row_, quote.first);
  append_offer(row_, quote.second);
  append_number(row_, cause.sequence);
  row_ += ',';
  append_flag(row_, "bid_ineligible", is_odd_lot(quote.first));
  append_flag(row_, "ask_ineligible", is_odd_lot(quote.second));
  quotes_->write(row_ += '\n');
  ++quote_rows_;
}

void QuoteTables::write_nbbo_if_changed(Symbol& symbol, Venue venue, const TrueChange& cause) {
  symbol.book.bids.requote(venue, cause.change.round_lot);
  symbol.book.asks.requote(venue, cause.change.round_lot);
  const std::pair nbbo{symbol.book.bids.best(), symbol.book.asks.best()};
  if (std::exchange(symbol.nbbo, nbbo) == nbbo) {
    return;
  }
  const Offer& bid = nbbo.first.offer;
  const Offer& ask = nbbo.second.offer;
  const bool two_sided = bid.size != 0 && ask.size != 0;
  begin_row(row_, cause);
  row_.append(cause.change.symbol).append(",");
  append_best(row_, nbbo.first);
  append_best(row_, nbbo.second);
  append_flag(row_, "locked", two_sided && bid.price == ask.price);
  append_flag(row_, "crossed", two_sided && bid.price > ask.price);
  nbbo_->write(row_ += '\n');
  ++nbbo_rows_;
}

}  // namespace tapeline::market
