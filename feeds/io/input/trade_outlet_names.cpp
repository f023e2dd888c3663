// How a TradeOutlet numbers instruments and conditions, and names the channel that they came by.

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/bytes/text.hpp"
#include "feeds/io/bytes/utf8.hpp"
#include "feeds/io/input/catalogue.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/session_name.hpp"
#include "feeds/io/input/symbols.hpp"
#include "feeds/io/input/trade_outlet.hpp"

namespace tapeline::feeds {
namespace {

template <class Number>
Number or_refuse(std::optional<Number> number, const FeedInput& input) {
  if (!number) {
    throw FeedError(input.name,
                    fmt::format("{} The input may be damaged; if not, merge fewer days at once.",
                                too_many_names()));
  }
  return *number;
}

/// Tapes keep it, so it must be the same in every release. It is never 0.
std::uint32_t channel_id_of(std::string_view name) noexcept {
  constexpr std::int64_t ids = (std::int64_t{1} << FeedChannel::id_bits) - 1;
  return static_cast<std::uint32_t>(1 + hash_of(name) % ids);
}

}  // namespace

std::uint32_t TradeOutlet::instrument(std::string_view venue, std::string_view symbol) {
  return listed(venue, symbol, {});
}

std::uint32_t TradeOutlet::share(std::string_view venue, std::string_view symbol,
                                 std::optional<std::uint64_t> index) {
  return options().native_symbols ? listed(venue, symbol, index)
                                  : listed(venue, nasdaq_spelling(symbol), index);
}

std::uint32_t TradeOutlet::unnamed(std::string_view venue, std::uint64_t index) {
  return listed(venue, fmt::format("#{}", index), index);
}

std::uint32_t TradeOutlet::recorded(std::string_view venue, std::string_view symbol,
                                    FeedChannel channel) const {
  // Copies are made only where they are needed, since a live run must not allocate.
  std::string spelt_venue;
  std::string spelt_symbol;
  // A capture's venue= is for its other streams, if this one has the trades of many venues.
  const bool names_own_venues = channel_.kind == FeedKind::consolidated && !feed_.empty();
  if (options().venue && !names_own_venues) {
    venue = *options().venue;
  } else if (!is_utf8(venue)) {
    venue = spelt_venue = as_utf8(venue);
  }
  symbol = is_utf8(symbol) ? symbol : spelt_symbol = as_utf8(symbol);
  return or_refuse(schema_->names->add_instrument(
                       venue, symbol, schema_->first_input + input_->number, stream_, channel),
                   *input_);
}

// A symbol is on only one channel of a feed, so its index tells channels apart if nothing else
// does.
std::uint32_t TradeOutlet::listed(std::string_view venue, std::string_view symbol,
                                  std::optional<std::uint64_t> index) {
  FeedChannel channel = channel_;
  if (index && channel.id == 0) {
    channel.id = channel_id_of(fmt::format("#{}", *index));
  }
  const std::uint32_t number = recorded(venue, symbol, channel);
  numbered_from_ = std::min(numbered_from_, number);
  numbered_below_ = std::max(numbered_below_, number + 1);
  return number;
}

void TradeOutlet::start_session(const Frame::Session& name) {
  session_ = name;
  name_channel();
}

void TradeOutlet::set_feed(std::string_view feed) {
  feed_ = feed;
  if (const Protocol* const protocol = catalogue().protocol_of(feed)) {
    channel_.kind = protocol->kind;
  }
  name_channel();
}

void TradeOutlet::name_channel() {
  channel_.is_session = is_named(session_);
  const std::uint32_t id =
      session_ != Frame::Session{}
          ? channel_id_of(std::string(session_.begin(), session_.end()).append(feed_))
          : 0;
  if (std::exchange(channel_.id, id) != id) {
    earlier_sessions_below_ = numbered_below_;
    renumbered_.clear();
  }
}

std::uint32_t TradeOutlet::renumbered(std::uint32_t instrument) {
  const auto [entry, is_new] = renumbered_.try_emplace(instrument);
  if (is_new) {
    const Instrument& named = schema_->names->instrument(instrument);
    entry->second = listed(named.venue, named.symbol, {});
  }
  return entry->second;
}

std::uint16_t TradeOutlet::conditions(std::string_view text) {
  return exact_conditions(trimmed(text));
}

std::uint16_t TradeOutlet::exact_conditions(std::string_view text) {
  const std::uint16_t number = or_refuse(schema_->names->add_conditions(as_utf8(text)), *input_);
  highest_conditions_ = std::max(highest_conditions_, number);
  return number;
}

bool TradeOutlet::has_numbered(const Trade& trade) const noexcept {
  if (trade.instrument < numbered_from_ || trade.instrument >= numbered_below_) {
    return false;
  }
  const Instrument& named = schema_->names->instrument(trade.instrument);
  return named.input == schema_->first_input + input_->number && named.stream == stream_ &&
         trade.conditions <= highest_conditions_;
}

}  // namespace tapeline::feeds
