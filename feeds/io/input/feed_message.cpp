// The public decoder interface, as a view of a TradeOutlet.

#include <stdexcept>
#include <utility>

#include <tapeline/feeds/protocol.hpp>

#include "feeds/io/input/book_keeper.hpp"
#include "feeds/io/input/round_lots.hpp"
#include "feeds/io/input/symbols.hpp"
#include "feeds/io/input/trade_outlet.hpp"

namespace tapeline {

feeds::TradeOutlet& outlet_of(FeedStream stream) noexcept {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-static-cast-downcast): nothing else derives from it
  return static_cast<feeds::TradeOutlet&>(*stream.outlet_);
}

const std::string& FeedStream::input() const noexcept { return outlet_of(*this).input().name; }

const std::optional<std::string>& FeedStream::venue() const noexcept {
  return outlet_of(*this).options().venue;
}

const std::optional<std::string>& FeedStream::symbol_map() const noexcept {
  return outlet_of(*this).options().symbol_map;
}

std::chrono::sys_days FeedStream::date_at(std::int64_t time) const {
  return outlet_of(*this).options().exchange_zone().date_at(time);
}

std::uint32_t FeedStream::instrument(std::string_view venue, std::string_view symbol) const {
  return outlet_of(*this).instrument(venue, symbol);
}

std::uint32_t FeedStream::share(std::string_view venue, std::string_view symbol,
                                std::optional<std::uint64_t> index) const {
  return outlet_of(*this).share(venue, symbol, index);
}

std::uint32_t FeedStream::unnamed(std::string_view venue, std::uint64_t index) const {
  return outlet_of(*this).unnamed(venue, index);
}

std::uint16_t FeedStream::conditions(std::string_view text) const {
  return outlet_of(*this).conditions(text);
}

std::pmr::memory_resource* FeedStream::memory() const noexcept { return outlet_of(*this).memory(); }

FeedBooks* FeedStream::books() const { return outlet_of(*this).books(); }

void FeedStream::set_round_lot(std::string_view share, std::uint32_t lot) const {
  const feeds::TradeOutlet& outlet = outlet_of(*this);
  if (feeds::RoundLots* const lots = outlet.schema().lots; lots != nullptr && lot != 0) {
    lots->learn(
        outlet.options().native_symbols ? std::string(share) : feeds::nasdaq_spelling(share), lot);
  }
}

void FeedStream::lose_track() const { outlet_of(*this).lose_track(); }

std::optional<std::int64_t> FeedStream::outage_began(std::uint64_t sequence) const noexcept {
  return outlet_of(*this).outage_began(sequence);
}

void FeedStream::note(std::string sentence) const { outlet_of(*this).note(std::move(sentence)); }

void FeedStream::loss(std::string sentence) const { outlet_of(*this).loss(std::move(sentence)); }

std::uint64_t FeedStream::trades_kept() const noexcept { return outlet_of(*this).tally().taken; }

std::uint64_t FeedStream::trades_unpriced() const noexcept {
  return outlet_of(*this).incomplete().unpriced;
}

std::uint64_t FeedStream::trades_unnamed() const noexcept {
  return outlet_of(*this).incomplete().unnamed;
}

void FeedMessage::emit(Trade trade) const {
  feeds::TradeOutlet& outlet = outlet_of(stream());
  if (outlet.options().own_protocol && !outlet.has_numbered(trade)) [[unlikely]] {
    throw std::invalid_argument(
        outlet.input().name +
        ": a trade has an instrument or conditions that its decoder was not given. Set them from "
        "FeedMessage::instrument() and conditions().");
  }
  trade.ts_recv = received().value_or(0);
  trade.set_known(TradeField::ts_recv, received().has_value());
  trade.seq = sequence_;
  trade.set_known(TradeField::seq, sequence_ != 0);
  outlet.emit(trade);
}

void FeedMessage::filter() const noexcept { outlet_of(stream()).filter(); }

void FeedMessage::reject(std::string_view cause) const {
  feeds::TradeOutlet& outlet = outlet_of(stream());
  outlet.reject(arrival().input != nullptr ? *arrival().input : outlet.input(), arrival().offset,
                cause, bytes_);
}

bool FeedMessage::changes_halt(std::uint64_t key, bool halted) const {
  return outlet_of(stream()).changes_halt(key, halted);
}

void FeedMessage::report_halt(std::uint32_t instrument, bool halted,
                              std::string_view reason) const {
  outlet_of(stream()).report({.ts_recv = arrival().time,
                              .instrument = instrument,
                              .reason = conditions(reason),
                              .kind = halted ? StatusKind::halt : StatusKind::resume});
}

}  // namespace tapeline
