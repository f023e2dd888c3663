#include "feeds/outputs/tape/record_decoder.hpp"

#include <algorithm>
#include <array>

namespace tapeline::feeds::tape {
namespace {

/// Takes a length, and that many bytes, from the front of `rest`. False if they are not there.
bool take_counted(std::string_view& rest, std::string_view& bytes) noexcept {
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

}  // namespace

template <bool wants_trades>
std::optional<std::size_t> RecordDecoder::walk(std::string_view run) {
  listings_.clear();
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
         (kind == RecordKind::instrument && !add_instrument(body)) ||
         (kind == RecordKind::conditions && !add_conditions(body)))) [[unlikely]] {
      return std::nullopt;
    }
    if (is_status(kind)) [[unlikely]] {
      add_status(kind, body);
    }
  }
  return records;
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

bool RecordDecoder::add_trade(std::string_view body, std::size_t readable) {
  // Numbers are loaded eight bytes at a time, which must not reach past the end of the run.
  std::array<char, longest_trade> padded;
  const char* at = body.data();
  if (readable < longest_trade) [[unlikely]] {
    std::fill(std::ranges::copy(body, padded.begin()).out, padded.end(), '\0');
    at = padded.data();
  }
  NumberReader numbers(at + numbers_at, wire::little<std::uint32_t>(at + 2));
  const std::uint64_t listing = numbers.take();
  const std::uint64_t conditions = numbers.take();
  Trade trade;
  if (listing >= listings_.size() || conditions >= conditions_.size() ||
      !set_attributes(trade, wire::little<std::uint16_t>(at))) [[unlikely]] {
    return false;
  }
  trade.instrument = listings_[listing].instrument;
  trade.conditions = conditions_[conditions];

  LastValues& last = listings_[listing].last;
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
  trades_.push_back(trade);
  return numbers.end() - at <= std::ssize(body);
}

bool RecordDecoder::add_instrument(std::string_view body) {
  std::optional<std::uint32_t> number = known_instruments_.find(body);
  if (!number) {
    std::string_view rest = body;
    std::string_view venue;
    std::string_view symbol;
    if (!take_counted(rest, venue) || !take_counted(rest, symbol)) {
      return false;
    }
    std::string_view channel;
    const bool has_channel = take_counted(rest, channel) && channel.size() >= sizeof(std::uint32_t);
    number = naming_.instrument(
        venue, symbol,
        has_channel ? channel_of(wire::little<std::uint32_t>(channel, 0)) : FeedChannel{});
    known_instruments_.add(body, *number);
  }
  listings_.push_back({.instrument = *number});
  return true;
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
