#include "perf/market/tables.hpp"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "perf/market/csv_fields.hpp"

namespace tapeline::market {
namespace {

OutputFile* open_table(OutputDirectory& directory, std::string name) {
  OutputFile& file = directory.open(std::move(name));
  file.write("ts_event,ts_recv,venue,symbol,price,size,side,kind,trade_id,seq,conditions,flags\n");
  return &file;
}

/// No field of this market needs quotes.
void spell(std::string& row, const TrueTrade& trade, const Unknowns& unknown, bool follows_gap) {
  const Print& print = trade.print;
  const bool has_price = print.price && !unknown.price;
  row.clear();
  append_number(row, trade.time);
  row += ',';
  if (trade.received) {
    append_number(row, *trade.received);
  }
  row.append(",").append(unknown.venue ? "" : print.venue).append(",");
  if (unknown.symbol) {
    append_number(row += '#', unknown.index);
  } else {
    row += print.symbol;
  }
  row += ',';
  if (has_price) {
    append_price(row, *print.price);
  }
  row += ',';
  if (print.size && !unknown.size) {
    append_decimal(row, *print.size, print.millionths, 1'000'000);
  }
  row.append(",").append(unknown.side ? "" : print.side).append(",").append(print.kind);
  append_number(row += ',', print.id);
  append_number(row += ',', trade.sequence);
  row.append(",").append(print.conditions).append(",");
  append_flag(row, "gap", follows_gap);
  append_flag(row, "no_price", !has_price);
  append_flag(row, "no_symbol", unknown.symbol);
  append_flag(row, "time_inferred", unknown.second);
  row += '\n';
}

}  // namespace

Tables::Tables(const MarketOptions& options, OutputDirectory& directory) {
  for (const Venue venue : options.venues) {
    by_venue_[index_of(venue)] = open_table(directory, name_of(venue) + ".csv");
  }
  truth_ = open_table(directory, "truth.csv");
  // Where a consolidated feed stands in for lost messages, the tape depends on more than the loss.
  const bool has_copies = std::ranges::any_of(options.venues, is_consolidated) &&
                          std::ranges::any_of(options.venues, trades_shares);
  if (options.has_lasting_loss() && !has_copies) {
    received_ = open_table(directory, "received.csv");
  }
}

void Tables::write_before(std::int64_t horizon, std::deque<Stream>& streams) {
  while (Stream* const stream = earliest_before(horizon, streams, &Stream::unwritten_trades)) {
    write(stream->unwritten_trades().front(), stream->channel().venue);
    stream->unwritten_trades().pop_front();
  }
}

void Tables::write(const TrueTrade& trade, Venue venue) {
  spell(row_, trade, {}, false);
  by_venue_[index_of(venue)]->write(row_);
  truth_->write(row_);
  if (received_ && trade.received) {
    spell(row_, trade, trade.unknowns, trade.follows_gap);
    received_->write(row_);
  }
}

}  // namespace tapeline::market
