#include <algorithm>
#include <stdexcept>

#include <tapeline/core/consolidator.hpp>

namespace tapeline {
namespace {

/// The side that is best so far.
struct Leader {
  PriceLevel level{};
  std::uint64_t since = 0;

  /// `flip` is -1 for asks, whose lower prices are better.
  [[nodiscard]] bool yields_to(PriceLevel other, std::uint64_t other_since,
                               std::int64_t flip) const noexcept {
    if (other.is_empty() || level.is_empty()) {
      return !other.is_empty();
    }
    if (other.price != level.price) {
      return (other.price ^ flip) > (level.price ^ flip);
    }
    return other.size != level.size ? other.size > level.size : other_since < since;
  }
};

PriceLevel unless(bool is_left_out, PriceLevel level) noexcept {
  return is_left_out || level.is_empty() ? PriceLevel{} : level;
}

}  // namespace

Consolidator::Consolidator(NameTable& names, std::pmr::memory_resource* memory)
    : names_(&names),
      places_(memory),
      markets_(memory),
      before_(memory),
      sources_(memory),
      origins_(memory),
      by_symbol_(memory),
      relays_(memory),
      kin_(memory),
      relay_of_venue_(memory) {}

std::optional<Nbbo> Consolidator::update(const Trade& record) {
  // A venue's own number for a symbol means nothing to another.
  if (record.has(TradeFlag::no_symbol)) [[unlikely]] {
    return std::nullopt;
  }
  Place& place = place_of(record.instrument);
  const bool is_relayed = record.tag() == RecordTag::nbbo;
  Source& source = source_of(place, record.instrument, is_relayed);
  Market& market = current(place.market, record);

  Top given{.instrument = record.instrument, .bid_venue = place.venue, .ask_venue = place.venue};
  if (is_relayed) {
    const Nbbo nbbo = nbbo_in(record);
    given.bid = unless(nbbo.flags.has(QuoteFlag::stale), nbbo.bid);
    given.ask = unless(nbbo.flags.has(QuoteFlag::stale), nbbo.ask);
    given.ask_venue = nbbo.ask_venue;
    source.gives_way = gives_way(record);
    take_over_from_kin(market, source, given);
  } else {
    const Quote quote = quote_in(record);
    const bool is_out = quote.flags.has(QuoteFlag::stale) || quote.flags.has(QuoteFlag::halted);
    given.bid = unless(is_out || quote.flags.has(QuoteFlag::bid_ineligible), quote.bid);
    given.ask = unless(is_out || quote.flags.has(QuoteFlag::ask_ineligible), quote.ask);
    market.has_venues = true;
  }
  ++updates_;
  source.bid_since = given.bid == source.top.bid ? source.bid_since : updates_;
  source.ask_since = given.ask == source.top.ask ? source.ask_since : updates_;
  source.top = given;
  source.is_leaving = false;

  market.is_of_named_venues = market.is_of_named_venues && !is_relayed && place.venue != 0;
  const Top top = best_after(market, given);
  if (top.bid == market.top.bid && top.ask == market.top.ask &&
      top.bid_venue == market.top.bid_venue && top.ask_venue == market.top.ask_venue) {
    return std::nullopt;
  }
  if (record.ts_event > market.since) {
    before_[place.market] = {market.top, market.since};
    market.since = record.ts_event;
  }
  market.top = top;

  auto nbbo = detail::event_head<Nbbo>(record);
  nbbo.flags.set(QuoteFlag::stale, false);
  nbbo.bid = top.bid;
  nbbo.ask = top.ask;
  nbbo.instrument = top.bid.is_empty() ? record.instrument : top.instrument;
  nbbo.ask_venue = top.ask_venue;
  return nbbo_in(record_of(nbbo));
}

void Consolidator::expect_withdrawal(const Trade& empty) {
  source_of(place_of(empty.instrument), empty.instrument, empty.tag() == RecordTag::nbbo)
      .is_leaving = true;
}

std::optional<Nbbo> Consolidator::withdraw(const Trade& empty) {
  const Source& source =
      source_of(place_of(empty.instrument), empty.instrument, empty.tag() == RecordTag::nbbo);
  // An empty NBBO would also take the place of its kin's.
  const bool has_top = !source.top.bid.is_empty() || !source.top.ask.is_empty();
  return source.is_leaving && has_top ? update(empty) : std::nullopt;
}

Nbbo Consolidator::prevailing(const Trade& trade) {
  Nbbo nbbo{.ts_event = trade.ts_event, .instrument = trade.instrument};
  if (trade.has(TradeFlag::no_symbol)) {
    return nbbo;
  }
  const std::uint32_t number = place_of(trade.instrument).market;
  const Market& market = current(number, trade);
  const bool is_current = market.since < trade.ts_event;
  if (!is_current && before_[number].since >= trade.ts_event) {
    nbbo.flags.set(QuoteFlag::stale);
    return nbbo;
  }
  const Top& top = is_current ? market.top : before_[number].top;
  nbbo.bid = top.bid;
  nbbo.ask = top.ask;
  nbbo.instrument = top.bid.is_empty() ? trade.instrument : top.instrument;
  nbbo.ask_venue = top.ask_venue;
  return nbbo_in(record_of(nbbo));
}

inline Consolidator::Place& Consolidator::place_of(std::uint32_t instrument) {
  if (instrument < places_.size() && places_[instrument].market != none) [[likely]] {
    return places_[instrument];
  }
  const Instrument& named = names_->instrument(instrument);
  const std::optional<std::uint16_t> venue = names_->add_conditions(named.venue);
  if (!venue) {
    throw std::length_error("the NBBO cannot name so many venues. Check which column holds them.");
  }
  const auto [entry, is_new] =
      by_symbol_.try_emplace(named.symbol, static_cast<std::uint32_t>(markets_.size()));
  if (is_new) {
    markets_.emplace_back();
    before_.emplace_back();
  }
  places_.resize(std::max(places_.size(), std::size_t{instrument} + 1));
  return places_[instrument] = {.market = entry->second, .venue = *venue};
}

inline Consolidator::Source& Consolidator::source_of(Place& place, std::uint32_t instrument,
                                                     bool is_relayed) {
  std::uint32_t& number = is_relayed ? place.relay : place.source;
  if (number == none) [[unlikely]] {
    number = source_for(place, instrument, is_relayed);
  }
  return sources_[number];
}

// Only its session or else its stream tells one venue that has no name from another.
std::uint32_t Consolidator::source_for(const Place& place, std::uint32_t instrument,
                                       bool is_relayed) {
  const Instrument& named = names_->instrument(instrument);
  std::uint64_t origin = (std::uint64_t{named.input + 1} << 47U) |
                         (std::uint64_t{named.stream} << 1U) | (is_relayed ? 1U : 0U);
  if (!is_relayed && (place.venue != 0 || named.channel.is_session)) {
    origin = place.venue != 0 ? place.venue : std::uint64_t{named.channel.id} << 16U;
  }
  std::uint32_t& first = markets_[place.market].first_source;
  for (std::uint32_t source = first; source != none; source = sources_[source].next) {
    if (origins_[source] == origin) {
      return source;
    }
  }
  origins_.push_back(origin);
  sources_.push_back({.next = first});
  if (is_relayed) {
    const auto [entry, is_new] =
        relays_.try_emplace(origin, static_cast<std::uint32_t>(kin_.size()));
    sources_.back().relay =
        (is_new ? kin_.emplace_back(entry->second) : entry->second) & 0x1fff'ffffU;
    sources_.back().is_relayed = true;
  }
  return first = static_cast<std::uint32_t>(sources_.size() - 1);
}

std::uint32_t Consolidator::eldest_of(std::uint32_t relay) const noexcept {
  while (kin_[relay] != relay) {
    relay = kin_[relay];
  }
  return relay;
}

// The last NBBO of a file that has ended must not go on competing with those of the next.
void Consolidator::take_over_from_kin(const Market& market, const Source& source,
                                      const Top& given) {
  const auto meet = [&](std::uint16_t venue) {
    relay_of_venue_.resize(std::max(relay_of_venue_.size(), std::size_t{venue} + 1), none);
    const std::uint32_t own = eldest_of(source.relay);
    const std::uint32_t other =
        relay_of_venue_[venue] == none ? own : eldest_of(relay_of_venue_[venue]);
    relay_of_venue_[venue] = kin_[std::max(own, other)] = std::min(own, other);
  };
  if (!given.bid.is_empty()) {
    meet(given.bid_venue);
  }
  if (!given.ask.is_empty()) {
    meet(given.ask_venue);
  }
  for (std::uint32_t number = market.first_source; number != none; number = sources_[number].next) {
    Source& other = sources_[number];
    if (&other != &source && other.is_relayed &&
        eldest_of(other.relay) == eldest_of(source.relay)) {
      const bool has_top = !other.top.bid.is_empty() || !other.top.ask.is_empty();
      contested_ += has_top && other.relay > source.relay ? 1U : 0U;
      other.top = {};
    }
  }
}

inline Consolidator::Market& Consolidator::current(std::uint32_t number,
                                                   const Trade& record) noexcept {
  if (record.ts_event > latest_ && !record.has(TradeFlag::bad_time)) {
    day_ += is_overnight(latest_, record.ts_event) ? 1 : 0;
    latest_ = record.ts_event;
  }
  Market& market = markets_[number];
  if (market.day != day_) [[unlikely]] {
    market = {.day = day_,
              .first_source = market.first_source,
              .is_of_named_venues = market.is_of_named_venues};
    before_[number] = {};
    for (std::uint32_t source = market.first_source; source != none;
         source = sources_[source].next) {
      sources_[source].top = {};
    }
  }
  return market;
}

// Only a leader that falls back needs the other venues to be looked at.
inline Consolidator::Top Consolidator::best_after(const Market& market,
                                                  const Top& given) const noexcept {
  const Top& top = market.top;
  const std::uint16_t venue = given.bid_venue;
  const bool bids_best = Leader{top.bid}.yields_to(given.bid, updates_, 0);
  const bool asks_best = Leader{top.ask}.yields_to(given.ask, updates_, -1);
  if (!market.is_of_named_venues ||
      (top.bid_venue == venue && !bids_best && given.bid != top.bid) ||
      (top.ask_venue == venue && !asks_best && given.ask != top.ask)) {
    return best_of(market);
  }
  return {bids_best ? given.bid : top.bid, asks_best ? given.ask : top.ask,
          bids_best ? given.instrument : top.instrument, bids_best ? venue : top.bid_venue,
          asks_best ? venue : top.ask_venue};
}

inline Consolidator::Top Consolidator::best_of(const Market& market) const noexcept {
  Top best;
  Leader bid;
  Leader ask;
  for (std::uint32_t number = market.first_source; number != none; number = sources_[number].next) {
    const Source& source = sources_[number];
    if (source.gives_way && market.has_venues) [[unlikely]] {
      continue;
    }
    if (bid.yields_to(source.top.bid, source.bid_since, 0)) {
      bid = {source.top.bid, source.bid_since};
      best.instrument = source.top.instrument;
      best.bid_venue = source.top.bid_venue;
    }
    if (ask.yields_to(source.top.ask, source.ask_since, -1)) {
      ask = {source.top.ask, source.ask_since};
      best.ask_venue = source.top.ask_venue;
    }
  }
  best.bid = bid.level;
  best.ask = ask.level;
  return best;
}

}  // namespace tapeline
