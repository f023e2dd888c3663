#include "feeds/outputs/tape/record_encoder.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <initializer_list>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/bytes/put_text.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds::tape {
namespace {

void require_fit(std::string_view what, std::string_view name) {
  if (name.size() > longest_name) [[unlikely]] {
    throw FeedError(
        fmt::format("a tape cannot hold the {} {} of {} bytes, since its limit is {}. Check which "
                    "column it was read from, or write CSV.",
                    what, excerpt(name), name.size(), longest_name));
  }
}

char* put_length(char* out, std::size_t length) noexcept {
  if (length < long_length) {
    return wire::put_little(out, static_cast<std::uint8_t>(length));
  }
  return wire::put_little(wire::put_little(out, long_length), static_cast<std::uint32_t>(length));
}

char* put_names(char* out, RecordKind kind, std::initializer_list<std::string_view> names,
                std::initializer_list<std::uint64_t> numbers_first = {}) noexcept {
  std::size_t length = numbers_first.size() * sizeof(std::uint64_t);
  for (const std::string_view name : names) {
    length += (name.size() < long_length ? 1 : 5) + name.size();
  }
  out = put_length(wire::put_little(out, static_cast<std::uint8_t>(kind)), length);
  for (const std::uint64_t number : numbers_first) {
    out = wire::put_little(out, number);
  }
  for (const std::string_view name : names) {
    out = put_text(put_length(out, name.size()), name);
  }
  return out;
}

char* put_instrument(char* out, const Instrument& named) noexcept {
  if (named.channel == FeedChannel{}) {
    return put_names(out, RecordKind::instrument, {named.venue, named.symbol});
  }
  std::array<char, sizeof(std::uint32_t)> channel{};
  wire::put_little(channel.data(), word_of(named.channel));
  return put_names(out, RecordKind::instrument,
                   {named.venue, named.symbol, {channel.data(), channel.size()}});
}

/// Moves `last` to a value that is known, and returns how far.
std::uint64_t step(std::uint64_t& last, std::uint64_t value, bool known = true) noexcept {
  const std::uint64_t difference = known ? value - last : 0;
  last += difference;
  return difference;
}

/// Puts what comes before the numbers, which are there already, and returns their end.
char* put_head(char* out, RecordKind kind, unsigned attributes,
               const NumberWriter& numbers) noexcept {
  static_assert(longest_trade < long_length);
  const char* const body = out + 2;
  out = wire::put_little(out, static_cast<std::uint8_t>(kind));
  out = wire::put_little(out, static_cast<std::uint8_t>(numbers.end() - body));
  wire::put_little(wire::put_little(out, static_cast<std::uint16_t>(attributes)), numbers.codes());
  return numbers.end();
}

std::pair<RecordKind, Sides> sides_in(const Trade& record) noexcept {
  if (record.tag() == RecordTag::level) {
    const Level level = level_in(record);
    return {RecordKind::level, {{level.price, level.size}, {}, level.seq, level.flags}};
  }
  if (record.tag() == RecordTag::nbbo) {
    const Nbbo nbbo = nbbo_in(record);
    return {RecordKind::nbbo, {nbbo.bid, nbbo.ask, {}, nbbo.flags}};
  }
  const Quote quote = quote_in(record);
  return {RecordKind::quote, {quote.bid, quote.ask, quote.seq, quote.flags}};
}

}  // namespace

char* RecordEncoder::put(char* out, const Trade& trade) {
  if (trade.instrument >= by_instrument_.size() || by_instrument_[trade.instrument] == 0 ||
      trade.conditions >= by_conditions_.size()) [[unlikely]] {
    meet_names(trade, out);
  }
  Definition& conditions = by_conditions_[trade.conditions];
  if (trade.conditions != 0 && conditions.run != run_.number) {
    const std::string_view text = names_->conditions(trade.conditions);
    require_fit("conditions", text);
    out = put_names(out, RecordKind::conditions, {text});
    conditions = {run_.number, ++run_.conditions};
  }
  Listing& listing = listings_[by_instrument_[trade.instrument]];
  if (listing.definition.run != run_.number) {
    std::memcpy(out, listing.record.data(), listing.record.size());
    out = listing.record_size > 0 ? out + listing.record_size
                                  : put_instrument(out, names_->instrument(trade.instrument));
    listing.definition = {run_.number, run_.instruments++};
    listing.last = {};
  }
  ++run_.trades;
  return trade.is_trade() ? put_trade(out, trade, listing, conditions.index)
                          : put_sides(out, trade, listing, conditions.index);
}

char* RecordEncoder::put(char* out, const Status& status) {
  const Instrument& named = names_->instrument(status.instrument);
  const std::string_view reason = names_->conditions(status.reason);
  require_fit("venue", named.venue);
  require_fit("symbol", named.symbol);
  require_fit("reason", reason);
  ++run_.statuses;
  return put_names(out, static_cast<RecordKind>(status.kind), {named.venue, named.symbol, reason},
                   {static_cast<std::uint64_t>(status.ts_recv), status.first, status.last});
}

void RecordEncoder::meet_names(const Trade& trade, char* scratch) {
  const Instrument& instrument = names_->instrument(trade.instrument);
  require_fit("venue", instrument.venue);
  require_fit("symbol", instrument.symbol);
  by_instrument_.resize(std::max(by_instrument_.size(), std::size_t{trade.instrument} + 1));
  const NameCache::Key record(std::string_view(scratch, put_instrument(scratch, instrument)));
  std::optional<std::uint32_t> place = by_record_.find(record);
  if (!place) {
    place = static_cast<std::uint32_t>(listings_.size());
    by_record_.add(record, *place);
    Listing& listing = listings_.emplace_back();
    if (record.name.size() <= listing.record.size()) {
      listing.record_size =
          static_cast<std::uint8_t>(record.name.copy(listing.record.data(), listing.record.size()));
    }
  }
  by_instrument_[trade.instrument] = *place;
  by_conditions_.resize(std::max(by_conditions_.size(), std::size_t{trade.conditions} + 1));
}

char* RecordEncoder::put_trade(char* out, const Trade& trade, Listing& listing,
                               std::uint32_t conditions) noexcept {
  const Trade t = trade;  // A store through a char* would make the compiler reload the original.
  const auto ts_event = static_cast<std::uint64_t>(t.ts_event);
  NumberWriter numbers(out + 2 + numbers_at);
  numbers.put(listing.definition.index);
  numbers.put(conditions);
  numbers.put_round(step(run_.ts_event, ts_event));
  numbers.put(t.knows(TradeField::ts_recv) ? static_cast<std::uint64_t>(t.ts_recv) - ts_event : 0);
  numbers.put_round(
      step(listing.last.price, static_cast<std::uint64_t>(t.price), !t.has(TradeFlag::no_price)));
  numbers.put_round(t.knows(TradeField::size) ? static_cast<std::uint64_t>(t.size) : 0);
  numbers.put(step(listing.last.trade_id, t.trade_id, t.knows(TradeField::trade_id)));
  numbers.put(step(listing.last.seq, t.seq, t.knows(TradeField::seq)));
  return put_head(out, RecordKind::trade, attributes_of(t), numbers);
}

char* RecordEncoder::put_sides(char* out, const Trade& record, Listing& listing,
                               std::uint32_t conditions) noexcept {
  const Trade t = record;
  const auto [kind, sides] = sides_in(t);
  const bool is_level = kind == RecordKind::level;
  const auto ts_event = static_cast<std::uint64_t>(t.ts_event);
  NumberWriter numbers(out + 2 + numbers_at);
  numbers.put(listing.definition.index);
  numbers.put_round(step(run_.ts_event, ts_event));
  numbers.put(t.knows(TradeField::ts_recv) ? static_cast<std::uint64_t>(t.ts_recv) - ts_event : 0);
  numbers.put_round(step(listing.last.price, static_cast<std::uint64_t>(sides.bid.price),
                         is_level || !sides.bid.is_empty()));
  numbers.put_round(static_cast<std::uint64_t>(sides.bid.size));
  numbers.put_round(
      sides.ask.is_empty() ? 0 : static_cast<std::uint64_t>(sides.ask.price) - listing.last.price);
  numbers.put_round(static_cast<std::uint64_t>(sides.ask.size));
  numbers.put(kind == RecordKind::nbbo
                  ? conditions
                  : step(listing.last.seq, sides.seq.value_or(0), sides.seq.has_value()));
  const unsigned attributes =
      sides.flags.bits() | (t.knows(TradeField::ts_recv) ? 0 : no_ts_recv_bit) |
      (sides.seq ? 0 : no_seq_bit) | (is_level && t.side() == Side::sell ? sell_bit : 0) |
      (gives_way(t) ? gives_way_bit : 0);
  return put_head(out, kind, attributes, numbers);
}

}  // namespace tapeline::feeds::tape
