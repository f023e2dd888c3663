#include "feeds/text/trades/trade_reader.hpp"

#include <algorithm>
#include <limits>

#include "feeds/text/trades/row_kinds.hpp"
#include "feeds/text/trades/side_column.hpp"
#include "feeds/text/trades/trade_details.hpp"

namespace tapeline::feeds {

TradeReader::TradeReader(TextTable& table, std::uint32_t input, const TradeSchema& schema) noexcept
    : TradeRows(table, input, schema) {}

TradeReader::~TradeReader() = default;

bool TradeReader::read_row(Trade& trade) {
  const std::string_view symbol = symbols_->read();
  if (!schema().selection.keeps_symbol(symbol)) {
    return leave_out();
  }
  const std::optional<std::string>& venue = table().options().venue;
  name_instrument(venue ? *venue : table().text_of(venue_), symbol);
  if (!kinds_->read(trade) || !times_->read(trade)) {
    return false;
  }
  if (!schema().selection.keeps_key(trade.*schema().key)) {
    return leave_out();
  }
  if (!read_amounts(amounts_, trade) || kinds_->filters_as_quote(trade) || !sides_->read(trade) ||
      !read_details(trade)) {
    return false;
  }
  // A broker's statement gives a sale a minus as well as its side.
  if (trade.size < 0 && trade.size != std::numeric_limits<std::int64_t>::min() && !is_own_ &&
      trade.kind() == TradeKind::trade &&
      trade.side() == (sides_->is_makers() ? Side::buy : Side::sell)) [[unlikely]] {
    trade.size = -trade.size;
  }
  set_names(trade, table().text_of(conditions_));
  return true;
}

bool TradeReader::read_details(Trade& trade) {
  return std::ranges::all_of(details_, [&](const Detail& detail) {
    const std::string_view text = trimmed(table().value(detail.column));
    return text.empty() || trade_details[detail.which].read(text, trade) ||
           refuse_cell(detail.column, trade_details[detail.which].expected);
  });
}

}  // namespace tapeline::feeds
