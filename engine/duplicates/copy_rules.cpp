#include "engine/duplicates/copy_rules.hpp"

#include <algorithm>
#include <initializer_list>
#include <tuple>

#include <tapeline/core/quote.hpp>

#include "feeds/io/input/symbols.hpp"

namespace tapeline::feeds {
namespace {

/// What two trades say about one field.
enum class Agreement : std::uint8_t { same, one_lacks_it, different };

Agreement agreement(bool a_knows, bool b_knows, bool are_equal) noexcept {
  if (a_knows != b_knows) {
    return Agreement::one_lacks_it;
  }
  return are_equal ? Agreement::same : Agreement::different;
}

Agreement agreement_of_times(const Trade& a, const Trade& b) noexcept {
  if (a.ts_event == b.ts_event) {
    return Agreement::same;
  }
  const auto [early, late] = std::minmax(a.ts_event, b.ts_event);
  const std::uint64_t apart = static_cast<std::uint64_t>(late) - static_cast<std::uint64_t>(early);
  const bool is_inferred = a.has(TradeFlag::time_inferred) || b.has(TradeFlag::time_inferred);
  return is_inferred && apart <= inferred_reach && apart % nanoseconds_per_second == 0
             ? Agreement::one_lacks_it
             : Agreement::different;
}

/// Quotes and levels lack nothing, so they are copies only if they say the same in the same
/// message.
bool are_one_update(const Trade& a, const Trade& b, const NameTable& names) noexcept {
  const auto values_of = [&names](const Trade& record) {
    const Instrument& named = names.instrument(record.instrument);
    return std::tuple(record.ts_event, record.seq, record.tag(), record.price, record.size,
                      record.trade_id, record.side(),
                      record.has(static_cast<TradeFlag>(QuoteFlag::stale)),
                      record.knows(TradeField::size), named.venue, named.symbol);
  };
  return values_of(a) == values_of(b);
}

Agreement agreement_of_prices(const Trade& a, const Trade& b, bool one_is_bare) noexcept {
  const bool is_priced = !a.has(TradeFlag::no_price);
  const Agreement price =
      agreement(is_priced, !b.has(TradeFlag::no_price), !is_priced || a.price == b.price);
  return one_is_bare && price == Agreement::one_lacks_it ? Agreement::same : price;
}

CopyVerdict compare_trades(const Trade& a, const Trade& b, const NameTable& names) noexcept {
  const bool have_ids = has_trade_id(a) && has_trade_id(b);
  const bool have_sides = a.side() != Side::unknown && b.side() != Side::unknown;
  const Agreement size =
      agreement(a.knows(TradeField::size), b.knows(TradeField::size), a.size == b.size);
  // A cancel has its trade's price and size only in a stream that had the trade.
  const bool one_is_bare =
      size == Agreement::one_lacks_it && have_ids && a.kind() == TradeKind::cancel;
  if (a.kind() != b.kind() || (size != Agreement::same && !one_is_bare) ||
      (have_ids && a.trade_id != b.trade_id) || (have_sides && a.side() != b.side())) {
    return CopyVerdict::different;
  }

  const Instrument& ours = names.instrument(a.instrument);
  const Instrument& theirs = names.instrument(b.instrument);
  const Agreement time = agreement_of_times(a, b);
  const Agreement venue =
      agreement(!ours.venue.empty(), !theirs.venue.empty(), ours.venue == theirs.venue);
  const Agreement symbol = agreement(!a.has(TradeFlag::no_symbol), !b.has(TradeFlag::no_symbol),
                                     ours.symbol == theirs.symbol);
  const Agreement price = agreement_of_prices(a, b, one_is_bare);
  const Agreement worst = std::max({time, venue, symbol, price});

  const bool have_seqs = a.knows(TradeField::seq) && b.knows(TradeField::seq);
  const bool same_seq = have_seqs && a.seq == b.seq;
  const bool have_channels = ours.channel.id != 0 && theirs.channel.id != 0;
  const bool same_channel = have_channels && ours.channel == theirs.channel;
  // A session numbers each message once, so these are two messages however alike they are.
  const bool are_two_messages = same_channel && ours.channel.is_session && have_seqs && !same_seq;
  if (worst == Agreement::different || are_two_messages) {
    return CopyVerdict::different;
  }
  if (worst == Agreement::same) {
    return have_ids || same_seq ? CopyVerdict::copies : CopyVerdict::unproven;
  }

  // One lacks something, so they must be the very same message. Where no channel was recorded,
  // the venue's id for the trade must vouch for that, and only an unnamed trade may lack its venue.
  const bool is_vouched_for =
      have_channels ? same_channel && has_trade_id(a) == has_trade_id(b)
                    : have_ids && (venue == Agreement::same || symbol != Agreement::same);
  return same_seq && is_vouched_for ? CopyVerdict::copies : CopyVerdict::unproven;
}

}  // namespace

std::int64_t hash_of_symbol(const Instrument& named) {
  constexpr std::size_t longest_share = 11;  // An option's name is longer.
  const auto is_in_root = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  return named.symbol.size() > longest_share || std::ranges::all_of(named.symbol, is_in_root)
             ? named.symbol_hash
             : hash_of(nasdaq_spelling(named.symbol));
}

CopyVerdict compare(const Trade& a, const Trade& b, const NameTable& names) noexcept {
  if (!a.is_trade() || !b.is_trade()) {
    return are_one_update(a, b, names) ? CopyVerdict::copies : CopyVerdict::different;
  }
  // A processor numbers its trades itself, so the Displacer pairs them with a venue's.
  const FeedKind ours = names.instrument(a.instrument).channel.kind;
  const FeedKind theirs = names.instrument(b.instrument).channel.kind;
  const bool are_of_two_kinds =
      ours != theirs && ours != FeedKind::unknown && theirs != FeedKind::unknown;
  return are_of_two_kinds ? CopyVerdict::different : compare_trades(a, b, names);
}

unsigned completeness(const Trade& trade, const NameTable& names) noexcept {
  const Instrument& named = names.instrument(trade.instrument);
  unsigned value = 0;
  // Each outweighs all that follow it.
  for (const bool has_it :
       {!trade.has(TradeFlag::no_price), !trade.has(TradeFlag::no_symbol), !named.venue.empty(),
        !trade.has(TradeFlag::time_inferred), named.channel.kind != FeedKind::consolidated,
        trade.side() != Side::unknown, has_trade_id(trade), trade.conditions != 0,
        trade.knows(TradeField::ts_recv), trade.knows(TradeField::seq), !trade.has(TradeFlag::gap),
        !trade.has(TradeFlag::late) && !trade.has(TradeFlag::bad_time)}) {
    value = 2 * value + (has_it ? 1 : 0);
  }
  return value;
}

}  // namespace tapeline::feeds
