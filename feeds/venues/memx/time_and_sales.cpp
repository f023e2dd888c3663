#include "feeds/venues/memx/time_and_sales.hpp"

#include <limits>

#include <fmt/core.h>

#include "feeds/venues/memx/messages.hpp"

namespace tapeline::feeds::memx {
namespace {

constexpr std::size_t trade_id_size = 8;
constexpr std::size_t terms_size = 12;

/// Reads shares and then a price. False if either is impossible.
bool read_terms(std::string_view message, std::size_t offset, Trade& trade) noexcept {
  const auto shares = wire::big<std::uint32_t>(message, offset);
  const auto price = price_at(message, offset + 4);
  trade.size = shares * Trade::size_scale;
  trade.price = price.value_or(0);
  return price && shares != std::numeric_limits<std::uint32_t>::max();
}

Side aggressor_against(Side resting) noexcept {
  return static_cast<Side>((resting == Side::sell ? 1 : 0) + (resting == Side::buy ? 2 : 0));
}

}  // namespace

void TimeAndSales::print(const FeedMessage& message, Side resting) {
  const std::string_view bytes = message.bytes();
  const Template type = template_of(bytes);
  const std::size_t id_at = type == Template::order_executed ? order_id_end : security_end;
  Trade trade;
  trade.ts_event = time_of(bytes);
  trade.trade_id = wire::big<std::uint64_t>(bytes, id_at);
  trade.instrument = directory_->instrument_of(security_of(bytes));
  trade.set(TradeFlag::no_symbol, !directory_->is_named(security_of(bytes)));
  trade.set_side(aggressor_against(resting));
  Trade corrected = trade;
  const bool corrects = type == Template::corrected_trade;
  if (trade.ts_event < 0 || !read_terms(bytes, id_at + trade_id_size, trade) ||
      (corrects && !read_terms(bytes, id_at + trade_id_size + terms_size, corrected)))
      [[unlikely]] {
    message.reject("a MEMOIR trade has a time, a size or a price that is null or out of range.");
    return;
  }
  if (corrects || type == Template::broken_trade) {
    trade.set_kind(TradeKind::cancel);
  }
  message.emit(trade);
  if (corrects) {
    message.emit(corrected);
  }
}

void TimeAndSales::finish() const {
  if (const std::uint64_t unnamed = stream_.trades_unnamed(); unnamed > 0) {
    stream_.note(fmt::format(
        "{} flagged no_symbol, since MEMOIR names its securities only at the start of the day. "
        "Read the day from its start, or give a live input snapshot= or start=first.",
        unnamed == 1 ? "1 trade is" : fmt::format("{} trades are", unnamed)));
  }
  if (stream_.trades_kept() > 0 && !stream_.venue()) {
    stream_.note(
        "the venue is taken to be MEMX, since LTSE and 24X share its layouts and no message names "
        "one. Add ,venue=MEMX to confirm it, or ,venue=LTSE or ,venue=24EQ.");
  }
}

}  // namespace tapeline::feeds::memx
