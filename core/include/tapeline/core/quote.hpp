#pragma once

// Quotes, levels and the NBBO. Each travels as a Trade's 56 bytes under a tag of its own, and so
// shares the rings, the merge and the sorter. Prices and sizes have a Trade's scales.

#include <cstdint>
#include <optional>

#include <tapeline/core/trade.hpp>

namespace tapeline {

/// Which kinds of record a run gives.
struct Kinds {
  bool trades = true;
  bool quotes = false;
  bool levels = false;
  bool nbbo = false;
  bool prevailing = false;  ///< Before each trade comes a control record with the NBBO before it.

  [[nodiscard]] constexpr bool needs_nbbo() const noexcept { return nbbo || prevailing; }
  [[nodiscard]] constexpr bool are_trades_alone() const noexcept { return *this == Kinds{}; }
  [[nodiscard]] constexpr int count() const noexcept {
    return (trades ? 1 : 0) + (quotes ? 1 : 0) + (levels ? 1 : 0) + (nbbo ? 1 : 0);
  }
  /// The tag of the first that it has.
  [[nodiscard]] constexpr RecordTag first() const noexcept {
    if (trades || quotes) {
      return trades ? RecordTag::trade : RecordTag::quote;
    }
    return levels ? RecordTag::level : RecordTag::nbbo;
  }

  friend constexpr bool operator==(const Kinds&, const Kinds&) = default;
};

/// Which of a venue's two tops its quotes are.
enum class TopKind : std::uint8_t {
  best,       ///< The best price, with all its shares.
  round_lot,  ///< The first price at which the shares so far make a round lot, with all of those.
};

/// `late`, `bad_time`, `gap`, `no_symbol` and `time_inferred` mean what they do for a trade.
enum class QuoteFlag : std::uint8_t {
  late,
  bad_time,
  gap,
  stale,  ///< Messages may have been missed, so it may be wrong. It is left out of the NBBO.
  no_symbol,
  time_inferred,
  halted,          ///< Of a quote: its venue does not trade the symbol now.
  bid_ineligible,  ///< Of a quote: that side is an odd lot, is not firm, or is outside the bands.
  ask_ineligible,
  last,     ///< Of a level: it completes an event.
  locked,   ///< Of the NBBO: the bid equals the ask.
  crossed,  ///< Of the NBBO: the bid is above the ask.
};

class QuoteFlags {
 public:
  constexpr QuoteFlags() noexcept = default;
  /// Each flag is the bit of its number.
  constexpr explicit QuoteFlags(unsigned bits) noexcept : bits_(static_cast<std::uint16_t>(bits)) {}

  [[nodiscard]] constexpr bool has(QuoteFlag flag) const noexcept {
    return ((bits() >> static_cast<unsigned>(flag)) & 1U) != 0;
  }
  constexpr void set(QuoteFlag flag, bool raised = true) noexcept {
    const auto at = static_cast<unsigned>(flag);
    *this = QuoteFlags((bits() & ~(1U << at)) | ((raised ? 1U : 0U) << at));
  }
  [[nodiscard]] constexpr unsigned bits() const noexcept { return bits_; }

  friend constexpr bool operator==(QuoteFlags, QuoteFlags) = default;

 private:
  std::uint16_t bits_ = 0;
};

/// A price, and all that is bid or offered at it. An empty side of a market has 0 for both.
struct PriceLevel {
  std::int64_t price = 0;
  std::int64_t size = 0;

  [[nodiscard]] constexpr bool is_empty() const noexcept { return size == 0; }

  friend constexpr bool operator==(const PriceLevel&, const PriceLevel&) = default;
};

/// One venue's top for a symbol.
struct Quote {
  /// Its sizes are whole, and no more than this many shares or contracts.
  static constexpr std::int64_t most_shares = (std::int64_t{1} << 40U) - 1;
  static constexpr std::uint64_t highest_seq = (std::uint64_t{1} << 48U) - 1;

  std::int64_t ts_event = 0;
  std::optional<std::int64_t> ts_recv{};
  PriceLevel bid{};
  PriceLevel ask{};
  std::optional<std::uint64_t> seq{};
  std::uint32_t instrument = 0;
  QuoteFlags flags{};

  friend constexpr bool operator==(const Quote&, const Quote&) = default;
};

/// The new total at one price of a venue's book. A size of 0 removes it.
struct Level {
  std::int64_t ts_event = 0;
  std::optional<std::int64_t> ts_recv{};
  Side side = Side::buy;
  std::int64_t price = 0;
  std::int64_t size = 0;
  std::optional<std::uint64_t> seq{};
  std::uint32_t instrument = 0;
  QuoteFlags flags{};

  friend constexpr bool operator==(const Level&, const Level&) = default;
};

/// The best bid and offer of a symbol across a run's inputs.
struct Nbbo {
  std::int64_t ts_event = 0;
  std::optional<std::int64_t> ts_recv{};
  PriceLevel bid{};
  PriceLevel ask{};
  std::uint32_t instrument = 0;  ///< The symbol, and if there is a bid, its venue.
  std::uint16_t ask_venue = 0;   ///< Numbered as a Trade's conditions are.
  QuoteFlags flags{};

  friend constexpr bool operator==(const Nbbo&, const Nbbo&) = default;
};

namespace detail {

// A Trade's bits hold the first six flags in its own flags' places, `halted` or `last` in that of
// an unknown size, and the two ineligible sides in that of its side.
inline constexpr unsigned common_quote_flags = 0x3f;
inline constexpr unsigned record_flags_at = 8;
inline constexpr unsigned record_side_at = 2;
inline constexpr unsigned ineligible_at = static_cast<unsigned>(QuoteFlag::bid_ineligible);

[[nodiscard]] constexpr Trade record_head(const auto& event, RecordTag tag) noexcept {
  Trade record{.ts_event = event.ts_event,
               .ts_recv = event.ts_recv.value_or(0),
               .instrument = event.instrument,
               .bits = static_cast<std::uint16_t>((event.flags.bits() & common_quote_flags)
                                                  << record_flags_at)};
  record.set_tag(tag);
  record.set_known(TradeField::ts_recv, event.ts_recv.has_value());
  return record;
}

template <class Event>
[[nodiscard]] constexpr Event event_head(const Trade& record) noexcept {
  return {
      .ts_event = record.ts_event,
      .ts_recv = record.knows(TradeField::ts_recv) ? std::optional(record.ts_recv) : std::nullopt,
      .instrument = record.instrument,
      .flags = QuoteFlags((unsigned{record.bits} >> record_flags_at) & common_quote_flags)};
}

}  // namespace detail

/// A `seq` above Quote::highest_seq is left out.
[[nodiscard]] constexpr Trade record_of(const Quote& quote,
                                        RecordTag tag = RecordTag::quote) noexcept {
  const auto bid_shares = static_cast<std::uint64_t>(quote.bid.size) / Trade::size_scale;
  const auto ask_shares = static_cast<std::uint64_t>(quote.ask.size) / Trade::size_scale;
  const bool has_seq = quote.seq && *quote.seq <= Quote::highest_seq;
  Trade record = detail::record_head(quote, tag);
  record.price = quote.bid.price;
  record.size = quote.ask.price;
  record.trade_id = bid_shares | (ask_shares << 40U);
  record.seq = (has_seq ? *quote.seq : 0) | (ask_shares >> 24U << 48U);
  record.set_known(TradeField::seq, has_seq);
  record.set_known(TradeField::size, !quote.flags.has(QuoteFlag::halted));
  record.bits |= static_cast<std::uint16_t>(((quote.flags.bits() >> detail::ineligible_at) & 3U)
                                            << detail::record_side_at);
  return record;
}

/// For a record whose tag is `quote` or `round_lot_quote`.
[[nodiscard]] constexpr Quote quote_in(const Trade& record) noexcept {
  const auto size_of = [](std::uint64_t shares) {
    return static_cast<std::int64_t>(shares & Quote::most_shares) * Trade::size_scale;
  };
  auto quote = detail::event_head<Quote>(record);
  quote.bid = {record.price, size_of(record.trade_id)};
  quote.ask = {record.size, size_of((record.trade_id >> 40U) | (record.seq >> 48U << 24U))};
  if (record.knows(TradeField::seq)) {
    quote.seq = record.seq & Quote::highest_seq;
  }
  quote.flags =
      QuoteFlags(quote.flags.bits() | (((unsigned{record.bits} >> detail::record_side_at) & 3U)
                                       << detail::ineligible_at));
  quote.flags.set(QuoteFlag::halted, !record.knows(TradeField::size));
  return quote;
}

[[nodiscard]] constexpr Trade record_of(const Level& level) noexcept {
  Trade record = detail::record_head(level, RecordTag::level);
  record.price = level.price;
  record.size = level.size;
  record.seq = level.seq.value_or(0);
  record.set_side(level.side);
  record.set_known(TradeField::seq, level.seq.has_value());
  record.set_known(TradeField::size, !level.flags.has(QuoteFlag::last));
  return record;
}

/// For a record whose tag is `level`.
[[nodiscard]] constexpr Level level_in(const Trade& record) noexcept {
  auto level = detail::event_head<Level>(record);
  level.side = record.side();
  level.price = record.price;
  level.size = record.size;
  if (record.knows(TradeField::seq)) {
    level.seq = record.seq;
  }
  level.flags.set(QuoteFlag::last, !record.knows(TradeField::size));
  return level;
}

[[nodiscard]] constexpr Trade record_of(const Nbbo& nbbo,
                                        RecordTag tag = RecordTag::nbbo) noexcept {
  Trade record = detail::record_head(nbbo, tag);
  record.price = nbbo.bid.price;
  record.size = nbbo.bid.size;
  record.trade_id = static_cast<std::uint64_t>(nbbo.ask.price);
  record.seq = static_cast<std::uint64_t>(nbbo.ask.size);
  record.conditions = nbbo.ask_venue;
  record.set_known(TradeField::seq, false);
  return record;
}

/// For a record whose tag is `nbbo` or `prevailing`.
[[nodiscard]] constexpr Nbbo nbbo_in(const Trade& record) noexcept {
  auto nbbo = detail::event_head<Nbbo>(record);
  nbbo.bid = {record.price, record.size};
  nbbo.ask = {static_cast<std::int64_t>(record.trade_id), static_cast<std::int64_t>(record.seq)};
  nbbo.ask_venue = record.conditions;
  const bool is_two_sided = !nbbo.bid.is_empty() && !nbbo.ask.is_empty();
  nbbo.flags.set(QuoteFlag::locked, is_two_sided && nbbo.bid.price == nbbo.ask.price);
  nbbo.flags.set(QuoteFlag::crossed, is_two_sided && nbbo.bid.price > nbbo.ask.price);
  return nbbo;
}

/// Whether a quote or an NBBO gives way to other records when the NBBO is worked out. A quote does
/// if its run has an NBBO or a round-lot quote for it, and a vendor's NBBO does if any venue
/// quotes.
[[nodiscard]] constexpr bool gives_way(const Trade& record) noexcept {
  return !record.knows(TradeField::trade_id);
}
constexpr void set_gives_way(Trade& record, bool yields = true) noexcept {
  record.set_known(TradeField::trade_id, !yields);
}

/// Calls `visit` with the Trade, Quote, Level or Nbbo that a record of a batch holds.
template <class Visit>
constexpr decltype(auto) visit_record(const Trade& record, Visit&& visit) {
  if (record.is_trade()) {
    return visit(record);
  }
  if (record.tag() == RecordTag::level) {
    return visit(level_in(record));
  }
  return record.tag() == RecordTag::nbbo ? visit(nbbo_in(record)) : visit(quote_in(record));
}

}  // namespace tapeline
