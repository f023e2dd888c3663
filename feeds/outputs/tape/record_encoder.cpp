#include "feeds/outputs/tape/record_encoder.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <initializer_list>
#include <optional>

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
  return put_trade(out, trade, listing, conditions.index);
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
  char* const body = out + 2;
  NumberWriter numbers(body + numbers_at);
  numbers.put(listing.definition.index);
  numbers.put(conditions);
  numbers.put_round(step(run_.ts_event, ts_event));
  numbers.put(t.knows(TradeField::ts_recv) ? static_cast<std::uint64_t>(t.ts_recv) - ts_event : 0);
  numbers.put_round(
      step(listing.last.price, static_cast<std::uint64_t>(t.price), !t.has(TradeFlag::no_price)));
  numbers.put_round(t.knows(TradeField::size) ? static_cast<std::uint64_t>(t.size) : 0);
  numbers.put(step(listing.last.trade_id, t.trade_id, t.knows(TradeField::trade_id)));
  numbers.put(step(listing.last.seq, t.seq, t.knows(TradeField::seq)));

  static_assert(longest_trade < long_length);
  out = wire::put_little(out, static_cast<std::uint8_t>(RecordKind::trade));
  out = wire::put_little(out, static_cast<std::uint8_t>(numbers.end() - body));
  wire::put_little(wire::put_little(out, attributes_of(t)), numbers.codes());
  ++run_.trades;
  return numbers.end();
}

}  // namespace tapeline::feeds::tape
