#include "engine/duplicates/deduplicator.hpp"

#include <algorithm>
#include <list>
#include <utility>

#include "engine/duplicates/copy_rules.hpp"

namespace tapeline::feeds {
namespace {

using Mode = DeduplicationOptions::Mode;

RecentTrades::Options memory_for(const DeduplicationOptions& options) noexcept {
  const bool is_sorted = options.mode == Mode::sorted;
  return {.window = is_sorted ? std::max<std::size_t>(options.window / 4, 1) : options.window,
          .is_live = options.mode == Mode::live,
          .is_sorted = is_sorted};
}

}  // namespace

Deduplicator::Deduplicator(const NameTable& names, DeduplicationOptions options)
    : names_(&names),
      options_(std::move(options)),
      recent_(names, memory_for(options_)),
      stale_copies_(names),
      displacer_(
          names, options_, [this](const Instrument& named) { return stream_of(named); }, counts_) {}

bool Deduplicator::take(const Trade& trade) {
  if (!held_numbers_.empty() && trade.ts_event != trades_.back().ts_event) {
    release();
  }
  const Instrument& named = names_->instrument(trade.instrument);
  if (named.channel.kind == FeedKind::consolidated && trade.is_trade() &&
      is_covered(trade, named)) {
    counts_.add(trade, counts_.covered);
    return false;
  }
  if (options_.knows_ends && !trade.is_trade() && !trade.is_control() &&
      stale_copies_.is_one(trade)) {
    counts_.add(trade, counts_.duplicates);
    return false;
  }
  const std::uint64_t stream = stream_of(named);
  if (std::exchange(run_stream_, stream) != stream) {
    run_start_ = held_numbers_.size();
  }
  if (const std::optional<std::uint64_t> its_stream = std::exchange(unremembered_, std::nullopt)) {
    recent_.add(trades_.back(), *its_stream);
  }
  const std::uint64_t number = recent_.added();
  const bool can_pair = has_a_number(trade);
  if (can_pair && options_.mode == Mode::sorted && held_numbers_.empty() &&
      !trade.knows(TradeField::seq)) {
    unremembered_ = stream;
  } else if (can_pair) {
    if (const std::optional<std::uint64_t> original = recent_.add(trade, stream)) {
      meet_copy(trade, *original);
      return false;
    }
    // FINRA's trades are often reported minutes after their time, and their stream is not behind.
    Trade as_reported = trade;
    if (named.channel.kind == FeedKind::consolidated && trade.knows(TradeField::ts_recv)) {
      as_reported.ts_event = std::max(trade.ts_event, trade.ts_recv);
    }
    counts_.too_old += recent_.is_too_old(as_reported, stream) ? 1U : 0U;
  }
  if (options_.mode == Mode::sorted || options_.mode == Mode::nearly_sorted) {
    trades_.push_back(trade);
    held_numbers_.push_back(number);
  } else {
    displacer_.take(trade);
  }
  return true;
}

void Deduplicator::advance(std::int64_t ts_event) {
  if (!held_numbers_.empty() && trades_.back().ts_event < ts_event) {
    release();
  }
  if (awaited().value_or(ts_event) < ts_event) {
    stop_waiting();
  }
}

std::uint64_t Deduplicator::stream_of(const Instrument& named) const noexcept {
  if (named.input < options_.paired_in.size()) {
    if (const std::optional<std::uint32_t> group = options_.paired_in[named.input]) {
      return ~std::uint64_t{*group};  // No input has so high a number.
    }
  }
  return (std::uint64_t{named.input} << 32U) | named.stream;
}

bool Deduplicator::is_covered(const Trade& trade, const Instrument& named) {
  if (!coverage_ && options_.find_coverage) {
    coverage_ = options_.find_coverage();
    if (coverage_->has_incomplete_trades()) {
      displacer_.pair_sales();
    }
  }
  if (!coverage_) {
    return false;
  }
  // A processor's own feed has a channel, and gives its amendments times that no venue has. They
  // are paired with their copies, also where a direct feed would cover those times.
  const Role role = consolidated_roles_.of(trade, FeedKind::consolidated);
  if (role == Role::sale || named.channel.id == 0) {
    return coverage_->covers(trade, *names_);
  }
  return role == Role::restatement && coverage_->covers_restatement(trade, *names_);
}

void Deduplicator::meet_copy(const Trade& copy, std::uint64_t original) {
  displacer_.note_duplicate(copy);
  Trade left_out = copy;
  // Trades with no number take none, so the original is the last that came with its own.
  const auto after = std::ranges::upper_bound(held_numbers_, original);
  if (after != held_numbers_.begin()) {
    const auto place = static_cast<std::size_t>(after - held_numbers_.begin()) - 1;
    Trade& kept = trades_[place];
    if (completeness(copy, *names_) > completeness(kept, *names_)) {
      std::swap(kept, left_out);
    }
    keep_sequence(copy, place);
  }
  counts_.add(left_out, counts_.duplicates);
}

// A venue's trades that the copy's stream numbered before it, and that the original's stream
// lacked, must not follow the original.
void Deduplicator::keep_sequence(const Trade& copy, std::size_t original) {
  const std::size_t first = std::exchange(run_start_, held_numbers_.size());
  for (std::size_t place = std::max(first, original + 1); place < run_start_; ++place) {
    const Trade& missed = trades_[place];
    if (missed.knows(TradeField::seq) && missed.seq < copy.seq &&
        names_->instrument(missed.instrument).venue == names_->instrument(copy.instrument).venue) {
      moves_.push_back({place, original});
    }
  }
}

void Deduplicator::release() {
  if (!moves_.empty()) [[unlikely]] {
    apply_moves();
  }
  for (const Trade& trade : trades_) {
    displacer_.take(trade);
  }
  trades_.clear();
  held_numbers_.clear();
  run_start_ = 0;
  unremembered_.reset();
}

void Deduplicator::apply_moves() {
  const std::span<Trade> held = trades_;
  std::list<Trade> order;
  std::vector<std::list<Trade>::iterator> places;
  places.reserve(held.size());
  for (const Trade& trade : held) {
    places.push_back(order.insert(order.end(), trade));
  }
  for (const Move& move : moves_) {
    order.splice(places[move.before], order, places[move.place]);
  }
  std::ranges::copy(order, held.begin());
  moves_.clear();
}

}  // namespace tapeline::feeds
