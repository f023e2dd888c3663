#include "engine/duplicates/displacer.hpp"

#include <algorithm>
#include <chrono>
#include <functional>
#include <ranges>
#include <utility>

#include "engine/duplicates/copy_rules.hpp"
#include "feeds/io/input/resumption.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t amendment_window = std::size_t{1} << 14U;
constexpr std::size_t venue_hashes = 4096;

std::size_t hash_of_venue(const Instrument& named) noexcept {
  return static_cast<std::size_t>(hash_of(named.venue)) % venue_hashes;
}

// A cancel with no size is of a trade that its feed missed, whose consolidated copy stayed. One
// with no symbol would not undo that copy either.
bool can_be_paired(const Trade& trade, Role role) noexcept {
  return trade.knows(TradeField::size) && (role == Role::sale || !trade.has(TradeFlag::no_symbol));
}

bool is_on_time(const Trade& trade) noexcept {
  return !trade.has(TradeFlag::late) && !trade.has(TradeFlag::bad_time);
}

}  // namespace

Displacer::Displacer(const NameTable& names, const DeduplicationOptions& options,
                     const UnpairedPrints::StreamOf& stream_of, DeduplicationCounts& counts)
    : names_(&names),
      counts_(&counts),
      is_in_coverage_(options.is_in_coverage),
      pairs_sales_(is_in_coverage_.empty() ||
                   !std::ranges::all_of(is_in_coverage_, std::identity())),
      waits_(options.tie_wait > std::chrono::nanoseconds::zero()),
      is_live_(options.mode == DeduplicationOptions::Mode::live),
      sales_(names, stream_of, {options.window, 0, is_live_}),
      amendments_(names, stream_of, {amendment_window, amendment_reach.count(), is_live_}),
      stand_ins_(amendment_window),
      has_direct_feed_(is_live_ ? venue_hashes : 0),
      has_waited_(is_live_ ? NameTable::max_instruments : 0) {
  records_.reserve(is_live_ ? 2 * most_waiting : 0);
  is_displaced_.reserve(most_waiting);
  if (options.resumption != nullptr) {
    for (const Trade& trade : options.resumption->tail()) {
      remember_recorded(trade);
    }
  }
}

// The recorded trades have been paired with each other already.
void Displacer::remember_recorded(const Trade& trade) {
  const FeedKind kind = names_->instrument(trade.instrument).channel.kind;
  const Role role = roles_.of(trade, kind);
  if (kind == FeedKind::unknown || !can_be_paired(trade, role)) {
    return;
  }
  Print print = print_of(trade, role, kind);
  print.is_recorded = true;
  prints_in(role).remember(print);
  ++next_place_;
  if (print.is_consolidated) {
    latest_consolidated_ = std::max(latest_consolidated_, trade.ts_event);
  }
}

void Displacer::take(const Trade& record) {
  if (unpaired_ > 0 && (record.ts_event > awaited_ || is_displaced_.size() == most_waiting)) {
    stop_waiting();
  }
  if (!record.is_trade()) {
    keep(record);
    return;
  }
  const Instrument& named = names_->instrument(record.instrument);
  const Role role = roles_.of(record, named.channel.kind);
  switch (can_be_paired(record, role) ? named.channel.kind : FeedKind::unknown) {
    case FeedKind::direct:
      take_direct(record, role, named);
      break;
    case FeedKind::consolidated:
      take_consolidated(record, role, named);
      break;
    default:
      keep(record);
  }
}

void Displacer::note_duplicate(const Trade& trade) {
  const FeedKind kind = names_->instrument(trade.instrument).channel.kind;
  if (pairs_sales_ && trade.is_trade() && kind != FeedKind::unknown) {
    sales_.note_duplicate(print_of(trade, Role::sale, kind));
  }
}

bool Displacer::surely_passes(const Trade& record) const noexcept {
  if (unpaired_ > 0 || !record.is_trade()) {
    return unpaired_ == 0;
  }
  const FeedKind kind = names_->instrument(record.instrument).channel.kind;
  const bool is_sale = record.kind() != TradeKind::cancel && !roles_.is_restatement(record, kind);
  return is_sale && record.ts_event > latest_consolidated_ && kind != FeedKind::consolidated &&
         !(lacks_price_or_symbol(record) && has_consolidated_feed());
}

Displacer::Print Displacer::print_of(const Trade& trade, Role role, FeedKind kind) const noexcept {
  return {.time = role == Role::restatement ? roles_.time_sent(trade) : trade.ts_event,
          .price = trade.has(TradeFlag::no_price) ? UnpairedPrints::any : trade.price,
          .size = trade.size,
          .trade_id = has_trade_id(trade) ? trade.trade_id : 0,
          .place = next_place_,
          .instrument = trade.instrument,
          .role = role,
          .is_consolidated = kind == FeedKind::consolidated,
          .is_named = !trade.has(TradeFlag::no_symbol)};
}

// If it has no copy, it is remembered.
std::optional<Displacer::Print> Displacer::pair(const Print& print) {
  std::optional<Print> copy = prints_in(print.role).take_copy_of(print);
  // A venue's correction may reach the processor as a cancel and a plain trade.
  const bool may_be_restated = print.is_consolidated
                                   ? print.role == Role::sale && print.time <= latest_restated_
                                   : print.role == Role::restatement;
  if (!copy && may_be_restated) {
    Print other = print;
    other.role = print.role == Role::sale ? Role::restatement : Role::sale;
    copy = prints_in(other.role).take_copy_of(other, /*at_same_time=*/true);
  }
  if (!copy) {
    prints_in(print.role).remember(print);
  }
  return copy;
}

void Displacer::take_direct(Trade trade, Role role, const Instrument& named) {
  const bool is_incomplete = role == Role::sale && lacks_price_or_symbol(trade);
  if (role == Role::sale && !is_incomplete && named.input < is_in_coverage_.size() &&
      is_in_coverage_[named.input]) {
    keep(trade);
    return;
  }
  if (is_live_) {
    has_direct_feed_[hash_of_venue(named)] = true;
  }
  if (role == Role::cancel) {
    name_stand_in(trade);
  }
  // A record that restates a trade in place also stands for a consolidated feed's cancel of it.
  if (trade.kind() == TradeKind::correction) {
    Print as_cancel = print_of(trade, Role::cancel, FeedKind::direct);
    as_cancel.price = as_cancel.size = UnpairedPrints::any;
    if (const auto cancel = pair(as_cancel); cancel && is_waiting(cancel->place)) {
      end_wait_for(cancel->place, /*is_displaced=*/true, counts_->covered);
    }
  }
  const Print print = print_of(trade, role, FeedKind::direct);
  if (role == Role::restatement) {
    latest_restated_ = std::max(latest_restated_, print.time);
  }
  const std::optional<Print> copy = pair(print);
  if (!copy) {
    // With no consolidated feed, a wait would delay a live tape for nothing.
    if (is_incomplete) {
      wait_for_copy(trade, waits_ && is_on_time(trade) && (!is_live_ || has_consolidated_feed()));
    }
    keep(trade);
    return;
  }
  const bool is_copy_waiting = is_waiting(copy->place);
  const bool stays = is_copy_waiting && !is_incomplete;
  if (stays) {
    keep(trade);
  } else {
    add_stand_in(print, *copy);
    leave_out(trade, counts_->duplicates);
  }
  if (is_copy_waiting) {
    end_wait_for(copy->place, /*is_displaced=*/stays, counts_->covered);
  }
}

void Displacer::add_stand_in(const Print& direct, const Print& consolidated) {
  if (direct.role != Role::cancel && direct.trade_id != 0) {
    stand_ins_.push_back({direct.trade_id, consolidated.trade_id, consolidated.price, direct.size,
                          consolidated.instrument});
  }
}

// A cancel must name the copy that is on the tape.
void Displacer::name_stand_in(Trade& cancel) const {
  const Instrument& named = names_->instrument(cancel.instrument);
  for (const StandIn& one : stand_ins_ | std::views::reverse) {
    if (one.direct_id != cancel.trade_id || one.size != cancel.size) {
      continue;
    }
    const Instrument& its = names_->instrument(one.instrument);
    if (its.venue == named.venue && hash_of_symbol(its) == hash_of_symbol(named)) {
      cancel.trade_id = one.consolidated_id;
      if (cancel.has(TradeFlag::no_price) && one.price != UnpairedPrints::any) {
        cancel.price = one.price;
        cancel.set(TradeFlag::no_price, false);
      }
      return;
    }
  }
}

void Displacer::take_consolidated(const Trade& trade, Role role, const Instrument& named) {
  if (role == Role::sale && !pairs_sales_) {
    keep(trade);
    return;
  }
  latest_consolidated_ = std::max(latest_consolidated_, trade.ts_event);
  const Print print = print_of(trade, role, FeedKind::consolidated);
  const std::optional<Print> copy = pair(print);
  if (!copy) {
    wait_for_copy(trade, is_worth_waiting_for(trade, named));
    keep(trade);
  } else if (copy->role == Role::sale && !copy->is_complete() && is_waiting(copy->place)) {
    add_stand_in(*copy, print);
    keep(trade);
    end_wait_for(copy->place, /*is_displaced=*/true, counts_->duplicates);
  } else {
    leave_out(trade, counts_->covered);
  }
}

// It must come before the trade is kept.
void Displacer::wait_for_copy(const Trade& trade, bool is_worth_it) {
  if (unpaired_ > 0) {
    ++unpaired_;
  } else if (is_worth_it) {
    unpaired_ = 1;
    awaited_ = trade.ts_event;
  }
}

bool Displacer::has_consolidated_feed() const noexcept {
  return latest_consolidated_ != std::numeric_limits<std::int64_t>::min();
}

// A wait delays a live tape. So where no direct feed of the venue has been heard, only a symbol's
// first trade waits, which may also be that feed's first.
bool Displacer::is_worth_waiting_for(const Trade& trade, const Instrument& named) {
  if (!waits_ || !is_on_time(trade)) {
    return false;
  }
  if (!is_live_ || has_direct_feed_[hash_of_venue(named)]) {
    return true;
  }
  const bool is_first = !has_waited_[trade.instrument];
  has_waited_[trade.instrument] = true;
  return is_first;
}

bool Displacer::is_waiting(std::uint64_t place) const noexcept {
  return next_place_ - place <= is_displaced_.size();
}

// The record at this place has met its copy.
void Displacer::end_wait_for(std::uint64_t place, bool is_displaced,
                             std::uint64_t& count) noexcept {
  if (is_displaced) {
    const std::size_t from_end = next_place_ - place;
    is_displaced_[is_displaced_.size() - from_end] = true;
    leave_out(records_[records_.size() - from_end], count);
  }
  if (--unpaired_ == 0) {
    stop_waiting();
  }
}

void Displacer::stop_waiting() noexcept {
  const std::size_t first = records_.size() - is_displaced_.size();
  std::size_t end = first;
  for (std::size_t index = 0; index < is_displaced_.size(); ++index) {
    if (!is_displaced_[index]) {
      records_[end++] = records_[first + index];
    }
  }
  records_.erase(records_.begin() + static_cast<std::ptrdiff_t>(end), records_.end());
  is_displaced_.clear();
  unpaired_ = 0;
}

void Displacer::keep(const Trade& record) {
  records_.push_back(record);
  ++next_place_;
  if (unpaired_ > 0) {
    is_displaced_.push_back(false);
  }
}

void Displacer::leave_out(const Trade& trade, std::uint64_t& count) noexcept {
  counts_->add(trade, count);
  ++left_out_;
}

void Displacer::drop(std::size_t oldest) noexcept {
  given_ += oldest;
  if (ready().empty()) {
    records_.erase(records_.begin(), records_.begin() + static_cast<std::ptrdiff_t>(given_));
    given_ = 0;
  }
}

std::uint64_t Displacer::take_left_out() noexcept { return std::exchange(left_out_, 0); }

}  // namespace tapeline::feeds
