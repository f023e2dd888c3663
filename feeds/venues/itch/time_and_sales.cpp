#include "feeds/venues/itch/time_and_sales.hpp"

#include <limits>

#include <fmt/core.h>

namespace tapeline::feeds::itch {
namespace {

std::int64_t u32_at(std::string_view body, std::size_t offset) noexcept {
  return wire::big<std::uint32_t>(body, offset);
}

Side opposite_of(Side side) noexcept {
  constexpr std::array opposites{Side::unknown, Side::sell, Side::buy};
  return opposites[static_cast<std::size_t>(side)];
}

/// A status names a venue and not a session, so the halts of Nasdaq's night and day share a key.
/// A symbol is ASCII, which leaves the top bit of each byte for the venue.
std::uint64_t halt_key(std::uint64_t spelling, std::string_view venue) noexcept {
  return spelling ^ (venue == "XBOS" ? 0x80U : 0U) ^ (venue == "XPSX" ? 0x8000U : 0U);
}

}  // namespace

bool TimeAndSales::apply(const FeedMessage& message, DayState& day) {
  const std::string_view body = body_of(message);
  switch (body[0]) {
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
      day.symbols.learn(locate_of(body), &body[11]);
      return false;
    case 'H':
      trading_action(message, day);
      return false;
    default:
      return false;
  }
}

// Halted, paused and quoting only are all short of trading.
void TimeAndSales::trading_action(const FeedMessage& message, const DayState& day) {
  const std::string_view body = body_of(message);
  const std::string_view venue = day.symbols.venue();
  message.set_halted(halt_key(wire::little<std::uint64_t>(body, 11), venue), body[19] != 'T',
                     body.substr(21, 4),
                     [&] { return stream_.instrument(venue, wire::text(body, 11, 8)); });
}

void TimeAndSales::execution(const FeedMessage& message, DayState& day) {
  const std::string_view body = body_of(message);
  const auto shares = wire::big<std::uint32_t>(body, 19);
  const std::optional<Order> order = day.orders.reduce(ref_of(body), shares);
  const bool has_price = body[0] == 'C';
  if (has_price && body[31] != 'Y') {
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
    trade->price = u32_at(body, 32) * price_unit;
  } else if (order) {
    trade->price = order->price * price_unit;
  } else {
    trade->set(TradeFlag::no_price);
  }
  emit(message, *trade, day);
}

void TimeAndSales::hidden_trade(const FeedMessage& message, DayState& day) {
  const std::string_view body = body_of(message);
  if (std::optional<Trade> trade = begin_trade(message, day, 36, &body[24])) {
    trade->size = u32_at(body, 20) * Trade::size_scale;
    trade->price = u32_at(body, 32) * price_unit;
    emit(message, *trade, day);
  }
}

void TimeAndSales::cross(const FeedMessage& message, DayState& day) {
  const std::string_view body = body_of(message);
  constexpr std::uint64_t most = std::numeric_limits<std::int64_t>::max() / Trade::size_scale;
  const auto shares = wire::big<std::uint64_t>(body, 11);
  const char* const symbol = &body[19];
  if (shares == 0) {
    day.symbols.learn(locate_of(body), symbol);
    message.filter();
  } else if (shares > most) {
    message.reject(
        fmt::format("a cross has {} shares, but a trade holds at most {}.", shares, most));
  } else if (std::optional<Trade> trade = begin_trade(message, day, 31, symbol)) {
    trade->set_kind(TradeKind::cross);
    trade->size = static_cast<std::int64_t>(shares) * Trade::size_scale;
    trade->price = u32_at(body, 27) * price_unit;
    trade->conditions = conditions_.of(body[39], stream_);
    emit(message, *trade, day);
  }
}

void TimeAndSales::broken_trade(const FeedMessage& message, DayState& day) {
  if (std::optional<Trade> trade = begin_trade(message, day, 11)) {
    log_.complete(*trade, scope_of(message, day));
    message.emit(*trade);
  }
}

void TimeAndSales::emit(const FeedMessage& message, const Trade& trade, const DayState& day) {
  message.emit(trade);
  log_.remember(trade, scope_of(message, day));
}

TradeLog::Scope TimeAndSales::scope_of(const FeedMessage& message,
                                       const DayState& day) const noexcept {
  return {locate_of(body_of(message)),
          version_ == Version::v5_0 ? static_cast<std::uint16_t>(date_->trading_day().value_or(0))
                                    : day.session};
}

std::optional<Trade> TimeAndSales::timed_trade(const FeedMessage& message) const {
  if (version_ != Version::plus) {
    return date_->begin_trade(message);
  }
  if (const std::int64_t time = unix_time_of(body_of(message)); is_plausible_clock(time)) {
    return Trade{.ts_event = time};
  }
  message.reject("the time of a trade is not in the years 1990 to 2200.");
  return std::nullopt;
}

std::optional<Trade> TimeAndSales::begin_trade(const FeedMessage& message, DayState& day,
                                               std::size_t match_at, const char* symbol) {
  const std::string_view body = body_of(message);
  std::optional<Trade> trade = timed_trade(message);
  if (trade) {
    trade->trade_id = wire::big<std::uint64_t>(body, match_at);
    day.symbols.identify(*trade, locate_of(body), symbol, stream_);
  }
  return trade;
}

void TimeAndSales::finish() const {
  if (const std::uint64_t unpriced = stream_.trades_unpriced(); unpriced > 0) {
    stream_.note(fmt::format(
        "{} execution{} could not be priced, and {} flagged no_price: ITCH gives the price only "
        "when an order is added. To price them all, read the day from its start, with no gaps.",
        unpriced, unpriced == 1 ? "" : "s", unpriced == 1 ? "is" : "are"));
  }
  if (stream_.trades_kept() > 0 && !stream_.venue() && version_ != Version::plus) {
    stream_.note(
        "the venue is empty, since ITCH does not name it. Add ,venue=XNAS for Nasdaq, ,venue=XBOS "
        "for BX or ,venue=XPSX for PSX.");
  }
}

}  // namespace tapeline::feeds::itch
