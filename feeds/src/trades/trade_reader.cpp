#include <algorithm>

#include <fmt/core.h>

#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/feeds/detail/trades/trade_reader.hpp>

#include "trades/trade_details.hpp"

namespace tapeline::feeds {

bool TradeReader::read_row(Trade& trade) {
  const std::string_view symbol = symbols_->read();
  if (!schema().selection.keeps_symbol(symbol) || (event_type_ && !is_a_trade())) {
    return leave_out();
  }
  if (!read_times(trade)) {
    return false;
  }
  if (!schema().selection.keeps_key(trade.*schema().key)) {
    return leave_out();
  }
  if (!read_amounts(amounts_, trade) || !read_details(trade)) {
    return false;
  }
  const std::optional<std::string>& venue = table().options().venue;
  set_names(trade, venue ? *venue : table().text_of(venue_), symbol, table().text_of(conditions_));
  return true;
}

// Other types, such as an order's "limit", say nothing against it.
bool TradeReader::is_a_trade() {
  const std::string type = folded(table().value(*event_type_));
  const bool is_trade = is_databento_ ? type == "t" : !type.starts_with("quote");
  if (!is_trade) {
    table().note("rows that are quotes or orders, and not trades, were filtered out.");
  }
  return is_trade;
}

bool TradeReader::read_times(Trade& trade) {
  if (!event_->read(trade.ts_event)) {
    return false;
  }
  const bool known =
      received_ && (schema().needs_ts_recv || !trimmed(table().value(received_->column())).empty());
  trade.set_known(TradeField::ts_recv, known);
  return !known || received_->read(trade.ts_recv);
}

bool TradeReader::read_details(Trade& trade) {
  return std::ranges::all_of(details_, [&](const Detail& detail) {
    const std::string_view text = trimmed(table().value(detail.column));
    if (text.empty() || trade_details[detail.which].read(text, trade)) [[likely]] {
      return true;
    }
    table().refuse_value(detail.column,
                         fmt::format("{} is not {}. Correct it, or pass --as rows.", excerpt(text),
                                     trade_details[detail.which].expected));
    return false;
  });
}

}  // namespace tapeline::feeds
