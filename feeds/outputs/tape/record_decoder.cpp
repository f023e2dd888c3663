#include "feeds/outputs/tape/record_decoder.hpp"

#include <algorithm>
#include <array>

namespace tapeline::feeds::tape {
namespace {

/// A trade's bits, for each value of one byte of its attributes.
constexpr std::uint16_t no_attributes = 0xffff;
constexpr std::array<std::uint16_t, 256> bits_by_byte(unsigned shift) {
  std::array<std::uint16_t, 256> all{};
  for (unsigned byte = 0; byte < all.size(); ++byte) {
    Trade trade;
    all[byte] = set_attributes(trade, byte << shift) ? trade.bits : no_attributes;
  }
  return all;
}
constexpr auto low_attributes = bits_by_byte(0);
constexpr auto high_attributes = bits_by_byte(8);
static_assert(low_attributes[0] == 0, "a byte of zeros must leave the other's bits alone");

/// Takes a length, and that many bytes, from the front of `rest`. False if they are not there.
[[gnu::always_inline]] inline bool take_counted(std::string_view& rest,
                                                std::string_view& bytes) noexcept {
  if (rest.empty()) {
    return false;
  }
  std::size_t length = wire::little<std::uint8_t>(rest, 0);
  rest.remove_prefix(1);
  if (length == long_length) [[unlikely]] {
    if (rest.size() < 4) {
      return false;
    }
    length = wire::little<std::uint32_t>(rest, 0);
    rest.remove_prefix(4);
  }
  bytes = rest.substr(0, length);
  rest.remove_prefix(bytes.size());
  return bytes.size() == length;
}

/// Numbers are loaded eight bytes at a time, which must not reach past the end of the run.
[[gnu::always_inline]] inline const char* loadable(
    std::string_view body, std::size_t readable, std::array<char, longest_trade>& padded) noexcept {
  if (readable >= longest_trade) [[likely]] {
    return body.data();
  }
  std::fill(std::ranges::copy(body, padded.begin()).out, padded.end(), '\0');
  return padded.data();
}

constexpr bool fits_a_quote(PriceLevel side) noexcept {
  return side.size >= 0 && side.size % Trade::size_scale == 0 &&
         side.size / Trade::size_scale <= Quote::most_shares;
}

}  // namespace

template <bool wants_trades>
std::optional<std::size_t> RecordDecoder::walk(std::string_view run) {
  bodies_.clear();
  last_values_.clear();
  conditions_.assign(1, 0);
  ts_event_ = 0;
  trades_.clear();
  statuses_.clear();
  places_.clear();
  std::size_t records = 0;
  for (; !run.empty(); ++records) {
    const auto kind = static_cast<RecordKind>(wire::little<std::uint8_t>(run, 0));
    run.remove_prefix(1);
    std::string_view body;
    if (!take_counted(run, body)) [[unlikely]] {
      return std::nullopt;
    }
    if (wants_trades &&
        ((kind == RecordKind::trade && !add_trade(body, body.size() + run.size())) ||
         (kind == RecordKind::conditions && !add_conditions(body)))) [[unlikely]] {
      return std::nullopt;
    }
    if (wants_trades && kind == RecordKind::instrument) {
      add_instrument(body);
    } else if (is_status(kind)) [[unlikely]] {
      add_status(kind, body);
    } else if (wants_trades && kind >= RecordKind::quote && kind <= RecordKind::nbbo &&
               !add_sides(kind, body, body.size() + run.size())) {
      return std::nullopt;
    }
  }
  return number_instruments() ? std::optional(records) : std::nullopt;
}

std::optional<std::size_t> RecordDecoder::decode(std::string_view run) { return walk<true>(run); }

std::optional<std::size_t> RecordDecoder::decode_statuses(std::string_view run) {
  return walk<false>(run);
}

// One that is too short is passed over, since no trade depends on it.
void RecordDecoder::add_status(RecordKind kind, std::string_view body) {
  std::string_view rest = body.substr(std::min(body.size(), status_numbers_size));
  std::string_view venue;
  std::string_view subject;
  std::string_view reason;
  if (take_counted(rest, venue) && take_counted(rest, subject) && take_counted(rest, reason)) {
    places_.push_back(trades_.size());
    statuses_.push_back({wire::little<std::int64_t>(body, 0), wire::little<std::uint64_t>(body, 8),
                         wire::little<std::uint64_t>(body, 16),
                         naming_.instrument(venue, subject, {}), naming_.conditions(reason),
                         static_cast<StatusKind>(kind)});
  }
}

[[gnu::always_inline]] inline bool RecordDecoder::add_trade(std::string_view body,
                                                            std::size_t readable) {
  std::array<char, longest_trade> padded;
  const char* const at = loadable(body, readable, padded);
  NumberReader numbers(at + numbers_at, wire::little<std::uint32_t>(at + 2));
  const std::uint64_t listing = numbers.take();
  const std::uint64_t conditions = numbers.take();
  Trade& trade = trades_.emplace_back();
  if (listing >= last_values_.size() || conditions >= conditions_.size() ||
      low_attributes[wire::little<std::uint8_t>(at)] == no_attributes) [[unlikely]] {
    return false;
  }
  trade.bits = low_attributes[wire::little<std::uint8_t>(at)] |
               high_attributes[wire::little<std::uint8_t>(at + 1)];
  trade.instrument = static_cast<std::uint32_t>(listing);
  trade.conditions = conditions_[conditions];

  LastValues& last = last_values_[listing];
  ts_event_ += numbers.take();
  const std::uint64_t ts_recv = ts_event_ + numbers.take();
  last.price += numbers.take();
  const std::uint64_t size = numbers.take();
  last.trade_id += numbers.take();
  last.seq += numbers.take();

  trade.ts_event = static_cast<std::int64_t>(ts_event_);
  trade.ts_recv = trade.knows(TradeField::ts_recv) ? static_cast<std::int64_t>(ts_recv) : 0;
  trade.price = trade.has(TradeFlag::no_price) ? 0 : static_cast<std::int64_t>(last.price);
  trade.size = trade.knows(TradeField::size) ? static_cast<std::int64_t>(size) : 0;
  trade.trade_id = trade.knows(TradeField::trade_id) ? last.trade_id : 0;
  trade.seq = trade.knows(TradeField::seq) ? last.seq : 0;
  return numbers.end() - at <= std::ssize(body);
}

bool RecordDecoder::add_sides(RecordKind kind, std::string_view body, std::size_t readable) {
  std::array<char, longest_trade> padded;
  const char* const at = loadable(body, readable, padded);
  const unsigned attributes = wire::little<std::uint16_t>(at);
  NumberReader numbers(at + numbers_at, wire::little<std::uint32_t>(at + 2));
  const std::uint64_t listing = numbers.take();
  if (listing >= last_values_.size()) [[unlikely]] {
    return false;
  }
  LastValues& last = last_values_[listing];
  const auto ts_event = static_cast<std::int64_t>(ts_event_ += numbers.take());
  const auto received = static_cast<std::int64_t>(ts_event_ + numbers.take());
  const auto price = static_cast<std::int64_t>(last.price += numbers.take());
  const auto size = static_cast<std::int64_t>(numbers.take());
  const auto ask_price = static_cast<std::int64_t>(last.price + numbers.take());
  const auto ask_size = static_cast<std::int64_t>(numbers.take());
  const std::uint64_t eighth = numbers.take();
  last.seq += kind == RecordKind::nbbo ? 0 : eighth;

  const auto ts_recv = (attributes & no_ts_recv_bit) != 0 ? std::nullopt : std::optional(received);
  const auto seq = (attributes & no_seq_bit) != 0 ? std::nullopt : std::optional(last.seq);
  const PriceLevel bid{size == 0 ? 0 : price, size};
  const PriceLevel ask{ask_size == 0 ? 0 : ask_price, ask_size};
  const auto index = static_cast<std::uint32_t>(listing);
  const QuoteFlags flags(attributes & quote_flag_bits);
  if (kind == RecordKind::level) {
    const Side side = (attributes & sell_bit) != 0 ? Side::sell : Side::buy;
    trades_.push_back(record_of(Level{ts_event, ts_recv, side, price, size, seq, index, flags}));
  } else if (kind == RecordKind::quote && fits_a_quote(bid) && fits_a_quote(ask)) {
    trades_.push_back(record_of(Quote{ts_event, ts_recv, bid, ask, seq, index, flags}));
  } else if (kind == RecordKind::nbbo && eighth < conditions_.size()) {
    trades_.push_back(
        record_of(Nbbo{ts_event, ts_recv, bid, ask, index, conditions_[eighth], flags}));
  } else {
    return false;
  }
  set_gives_way(trades_.back(), (attributes & gives_way_bit) != 0);
  return numbers.end() - at <= std::ssize(body);
}

inline void RecordDecoder::add_instrument(std::string_view body) {
  known_instruments_.prefetch_slot(bodies_.emplace_back(body));
  last_values_.emplace_back();
}

// They are looked up together, so that the cache misses overlap.
bool RecordDecoder::number_instruments() {
  constexpr std::size_t prefetch_distance = 12;
  instruments_.resize(bodies_.size());
  for (std::size_t index = 0; index < bodies_.size(); ++index) {
    known_instruments_.prefetch_entry(
        bodies_[std::min(index + prefetch_distance, bodies_.size() - 1)]);
    std::optional<std::uint32_t> number = known_instruments_.find(bodies_[index]);
    number = number ? number : learn_instrument(bodies_[index]);
    if (!number) [[unlikely]] {
      return false;
    }
    instruments_[index] = *number;
  }
  for (Trade& trade : trades_) {
    trade.instrument = instruments_[trade.instrument];
  }
  return true;
}

std::optional<std::uint32_t> RecordDecoder::learn_instrument(const NameCache::Key& body) {
  std::string_view rest = body.name;
  std::string_view venue;
  std::string_view symbol;
  if (!take_counted(rest, venue) || !take_counted(rest, symbol)) {
    return std::nullopt;
  }
  std::string_view channel;
  const bool has_channel = take_counted(rest, channel) && channel.size() >= sizeof(std::uint32_t);
  const std::uint32_t number = naming_.instrument(
      venue, symbol,
      has_channel ? channel_of(wire::little<std::uint32_t>(channel, 0)) : FeedChannel{});
  known_instruments_.add(body, number);
  return number;
}

bool RecordDecoder::add_conditions(std::string_view body) {
  std::optional<std::uint32_t> number = known_conditions_.find(body);
  if (!number) {
    std::string_view rest = body;
    std::string_view text;
    if (!take_counted(rest, text)) {
      return false;
    }
    number = naming_.conditions(text);
    known_conditions_.add(body, *number);
  }
  conditions_.push_back(static_cast<std::uint16_t>(*number));
  return true;
}

}  // namespace tapeline::feeds::tape
