#include "feeds/venues/itch/time_and_sales.hpp"

#include <limits>

#include <fmt/core.h>

namespace tapeline::feeds::itch {
namespace {

std::int64_t u32_at(const FeedMessage& message, std::size_t offset) noexcept {
  return wire::big<std::uint32_t>(message.bytes(), offset);
}

Side opposite_of(Side side) noexcept {
  constexpr std::array opposites{Side::unknown, Side::sell, Side::buy};
  return opposites[static_cast<std::size_t>(side)];
}

}  // namespace

bool TimeAndSales::apply(const FeedMessage& message, DayState& day) {
  switch (message.bytes()[0]) {
    case 'E':
    case 'C':
      execution(message, day);
      return true;
    case 'P':
      hidden_trade(message, day);
      return true;
    case 'Q':
      cross(message, day);
      return true;
    case 'B':
      broken_trade(message, day);
      return true;
    case 'R':
      day.symbols.learn(locate_of(message.bytes()), &message.bytes()[11]);
      return false;
    case 'H':
      trading_action(message);
      return false;
    default:
      return false;
  }
}

// Halted, paused and quoting only are all short of trading.
void TimeAndSales::trading_action(const FeedMessage& message) {
  message.set_halted(wire::little<std::uint64_t>(message.bytes(), 11), message.bytes()[19] != 'T',
                     message.bytes().substr(21, 4),
                     [&] { return stream_.instrument({}, wire::text(message.bytes(), 11, 8)); });
}

void TimeAndSales::execution(const FeedMessage& message, DayState& day) {
  const auto shares = wire::big<std::uint32_t>(message.bytes(), 19);
  const std::optional<Order> order = day.orders.reduce(ref_of(message.bytes()), shares);
  const bool has_price = message.bytes()[0] == 'C';
  if (has_price && message.bytes()[31] != 'Y') {
    message.filter();  // Its shares are printed later, as part of a cross.
    return;
  }
  std::optional<Trade> trade = begin_trade(message, day, 23);
  if (!trade) {
    return;
  }
  trade->size = shares * Trade::size_scale;
  trade->set_side(order ? opposite_of(order->side) : Side::unknown);
  if (has_price) {
    trade->price = u32_at(message, 32) * price_unit;
  } else if (order) {
    trade->price = order->price * price_unit;
  } else {
    trade->set(TradeFlag::no_price);
  }
  // Those that the user's selection leaves out are not worth a note.
  const std::uint64_t taken = stream_.trades_kept();
  emit(message, *trade);
  unpriced_ += trade->has(TradeFlag::no_price) ? stream_.trades_kept() - taken : 0;
}

void TimeAndSales::hidden_trade(const FeedMessage& message, DayState& day) {
  if (std::optional<Trade> trade = begin_trade(message, day, 36, &message.bytes()[24])) {
    trade->size = u32_at(message, 20) * Trade::size_scale;
    trade->price = u32_at(message, 32) * price_unit;
    emit(message, *trade);
  }
}

void TimeAndSales::cross(const FeedMessage& message, DayState& day) {
  constexpr std::uint64_t most = std::numeric_limits<std::int64_t>::max() / Trade::size_scale;
  const auto shares = wire::big<std::uint64_t>(message.bytes(), 11);
  const char* const symbol = &message.bytes()[19];
  if (shares == 0) {
    day.symbols.learn(locate_of(message.bytes()), symbol);
    message.filter();
  } else if (shares > most) {
    message.reject(
        fmt::format("a cross has {} shares, but a trade holds at most {}.", shares, most));
  } else if (std::optional<Trade> trade = begin_trade(message, day, 31, symbol)) {
    trade->set_kind(TradeKind::cross);
    trade->size = static_cast<std::int64_t>(shares) * Trade::size_scale;
    trade->price = u32_at(message, 27) * price_unit;
    trade->conditions = conditions_.of(message.bytes()[39], stream_);
    emit(message, *trade);
  }
}

void TimeAndSales::broken_trade(const FeedMessage& message, DayState& day) {
  if (std::optional<Trade> trade = begin_trade(message, day, 11)) {
    log_.complete(*trade, scope_of(message));
    message.emit(*trade);
  }
}

void TimeAndSales::emit(const FeedMessage& message, const Trade& trade) {
  message.emit(trade);
  log_.remember(trade, scope_of(message));
}

TradeLog::Scope TimeAndSales::scope_of(const FeedMessage& message) const noexcept {
  return {locate_of(message.bytes()), static_cast<std::uint16_t>(date_->trading_day().value_or(0))};
}

std::optional<Trade> TimeAndSales::begin_trade(const FeedMessage& message, DayState& day,
                                               std::size_t match_at, const char* symbol) {
  std::optional<Trade> trade = date_->begin_trade(message);
  if (trade) {
    trade->trade_id = wire::big<std::uint64_t>(message.bytes(), match_at);
    day.symbols.identify(*trade, locate_of(message.bytes()), symbol, stream_);
  }
  return trade;
}

void TimeAndSales::finish() const {
  if (unpriced_ > 0) {
    stream_.note(fmt::format(
        "{} execution{} could not be priced, and {} flagged no_price: ITCH gives the price only "
        "when an order is added. To price them all, read the day from its start, with no gaps.",
        unpriced_, unpriced_ == 1 ? "" : "s", unpriced_ == 1 ? "is" : "are"));
  }
  if (stream_.trades_kept() > 0 && !stream_.venue()) {
    stream_.note(
        "the venue is empty, since ITCH does not name it. Add ,venue=XNAS for Nasdaq, ,venue=XBOS "
        "for BX or ,venue=XPSX for PSX.");
  }
}

}  // namespace tapeline::feeds::itch
