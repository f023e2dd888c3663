#include "engine/duplicates/recent_trades.hpp"

#include <algorithm>
#include <utility>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <tapeline/core/detail/merge/keys.hpp>

#include "engine/duplicates/copy_rules.hpp"

namespace tapeline::feeds {
namespace {

using tapeline::detail::saturating_add;

template <class... Number>
std::uint64_t hash_of_numbers(Number... numbers) noexcept {
  const std::array words{static_cast<std::uint64_t>(numbers)...};
  return XXH3_64bits(words.data(), sizeof(words));
}

std::int64_t uncertainty_of(const Trade& trade) noexcept {
  return trade.has(TradeFlag::time_inferred) ? inferred_reach : 0;
}

}  // namespace

void RecentTrades::HighWater::raise(std::int64_t time, std::uint64_t stream) noexcept {
  if (stream == leader_) {
    first_ = std::max(first_, time);
  } else if (time > first_) {
    second_ = std::exchange(first_, time);
    leader_ = stream;
  } else {
    second_ = std::max(second_, time);
  }
}

RecentTrades::RecentTrades(const NameTable& names, Options options)
    : names_(&names),
      options_(options),
      ring_(options.is_live ? options.window : std::min<std::size_t>(options.window, 256)),
      buckets_(indexes * ring_.size()) {}

std::optional<std::uint64_t> RecentTrades::add(const Trade& trade, std::uint64_t stream) {
  if (added_ - oldest_ == ring_.size()) {
    make_room(trade);
  }
  const std::int64_t uncertainty = uncertainty_of(trade);
  if (uncertainty > 0 && !std::exchange(has_met_inferred_, true) && options_.is_sorted)
      [[unlikely]] {
    forget_index();
  }
  std::optional<std::uint64_t> original;
  if (saturating_add(trade.ts_event, -uncertainty) <= reached_.by_others_than(stream)) {
    if (options_.is_sorted && !has_met_inferred_) {
      skip_to_instant(trade.ts_event);
    }
    index_up_to(added_);
    original = find_original(trade, stream);
  }
  reached_.raise(saturating_add(trade.ts_event, uncertainty), stream);

  const auto link = static_cast<Link>(added_);
  at(added_++) = {.trade = trade,
                  .stream = stream,
                  .original = original ? static_cast<Link>(*original) : link,
                  .next_copy = original ? std::exchange(at(*original).next_copy, link) : link};
  if (options_.is_live) {
    // The newest trade is indexed by the next call, so that no trade waits for its buckets to load.
    index_up_to(added_ - 1);
    for (const Index index : {by_message, by_content}) {
      __builtin_prefetch(bucket_of(trade, index), 1);
    }
  }
  return original;
}

// Any two trades that compare() takes for copies share a bucket in one index or the other.
RecentTrades::Link* RecentTrades::bucket_of(const Trade& trade, Index index) noexcept {
  const std::uint64_t within_second =
      static_cast<std::uint64_t>(trade.ts_event) % nanoseconds_per_second;
  const auto bucket = [&](auto... numbers) {
    return &buckets_[(index * ring_.size()) + (hash_of_numbers(numbers...) & (ring_.size() - 1))];
  };
  if (index == by_message && has_trade_id(trade)) {
    return bucket(within_second, trade.trade_id,
                  trade.kind() == TradeKind::cancel ? 0 : trade.size);
  }
  if (!trade.knows(TradeField::seq) && trade.tag() != RecordTag::nbbo) {
    return nullptr;
  }
  const Instrument& named = names_->instrument(trade.instrument);
  if (index == by_content) {
    const std::int64_t price = trade.has(TradeFlag::no_price) ? 0 : trade.price;
    return bucket(trade.ts_event, trade.seq, trade.size, price ^ named.symbol_hash);
  }
  return named.channel.id != 0 ? bucket(within_second, trade.seq, named.channel.id) : nullptr;
}

// Look-alikes are paired in their order, so the oldest original that will do is taken.
std::optional<std::uint64_t> RecentTrades::find_original(const Trade& trade,
                                                         std::uint64_t stream) noexcept {
  const std::uint64_t remembered = added_ - oldest_;
  std::uint64_t best_age = 0;
  for (const Index index : {by_message, by_content}) {
    const Link* link = bucket_of(trade, index);
    for (std::uint64_t age = 0;
         link != nullptr && age < age_of(*link) && age_of(*link) <= remembered;) {
      age = age_of(*link);
      const Entry& entry = at(*link);
      const std::uint64_t original_age = age_of(entry.original);
      if (entry.stream != stream && original_age > best_age && original_age <= remembered &&
          compare(entry.trade, trade, *names_) == CopyVerdict::copies &&
          can_join(entry.original, trade, stream)) {
        best_age = original_age;
      }
      link = &entry.older[index];
    }
  }
  return best_age == 0 ? std::nullopt : std::optional(added_ - best_age);
}

// A copy that lacks something must not link two trades that differ in just that.
bool RecentTrades::can_join(Link original, const Trade& trade, std::uint64_t stream) noexcept {
  Link member = original;
  do {
    const Entry& entry = at(member);
    if (entry.stream == stream || compare(entry.trade, trade, *names_) == CopyVerdict::different) {
      return false;
    }
    member = entry.next_copy;
  } while (member != original);
  return true;
}

// Until a time has been inferred, copies have the same one, so earlier trades need no index.
void RecentTrades::skip_to_instant(std::int64_t time) noexcept {
  const std::uint64_t least = std::max(indexed_, oldest_);
  indexed_ = added_;
  while (indexed_ > least && at(indexed_ - 1).trade.ts_event == time) {
    --indexed_;
  }
}

void RecentTrades::index_up_to(std::uint64_t end) noexcept {
  for (indexed_ = std::max(indexed_, oldest_); indexed_ < end; ++indexed_) {
    Entry& entry = at(indexed_);
    for (const Index index : {by_message, by_content}) {
      if (Link* const bucket = bucket_of(entry.trade, index)) {
        entry.older[index] = std::exchange(*bucket, static_cast<Link>(indexed_));
      }
    }
  }
}

void RecentTrades::make_room(const Trade& trade) {
  const Entry& oldest = at(oldest_);
  bool grows = ring_.size() < options_.window;
  if (options_.is_sorted) {
    // Copies can differ in time only if they are one message, which takes a seq to show.
    const bool is_within_reach =
        oldest.trade.knows(TradeField::seq) &&
        saturating_add(oldest.trade.ts_event, inferred_reach) >= trade.ts_event;
    grows = oldest.trade.ts_event == trade.ts_event || (grows && is_within_reach);
  }
  if (grows) [[unlikely]] {
    grow();
    return;
  }
  if (!options_.is_sorted && !oldest.trade.has(TradeFlag::bad_time)) {
    forgotten_.raise(oldest.trade.ts_event, oldest.stream);
  }
  ++oldest_;
}

void RecentTrades::grow() {
  const std::vector<Entry> old = std::exchange(ring_, std::vector<Entry>(2 * ring_.size()));
  for (std::uint64_t number = oldest_; number < added_; ++number) {
    at(number) = old[number & (old.size() - 1)];
  }
  forget_index();
}

void RecentTrades::forget_index() {
  buckets_.assign(indexes * ring_.size(), static_cast<Link>(oldest_ - 1));
  indexed_ = oldest_;
}

}  // namespace tapeline::feeds
