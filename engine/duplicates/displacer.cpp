#include "engine/duplicates/displacer.hpp"

#include <algorithm>
#include <chrono>
#include <functional>
#include <ranges>
#include <utility>

#include "engine/duplicates/copy_rules.hpp"

namespace tapeline::feeds {
namespace {

/// A processor stamps a cancel or a correction itself, some time after the venue has.
constexpr std::chrono::nanoseconds amendment_reach = std::chrono::minutes(1);
constexpr std::size_t amendment_window = std::size_t{1} << 14U;
constexpr std::size_t venue_hashes = 4096;

std::size_t hash_of_venue(const Instrument& named) noexcept {
  return static_cast<std::size_t>(hash_of(named.venue)) % venue_hashes;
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
}

void Displacer::take(const Trade& record) {
  if (unpaired_ > 0 && (record.ts_event > awaited_ || is_displaced_.size() == most_waiting)) {
    stop_waiting();
  }
  if (!record.is_trade()) {
    keep(record);
    return;
  }
  const Role role = roles_.of(record);
  // A cancel with no size is of a trade that its feed missed, whose consolidated copy stayed.
  if ((role == Role::sale && !pairs_sales_) || !record.knows(TradeField::size)) {
    keep(record);
    return;
  }
  switch (const Instrument& named = names_->instrument(record.instrument); named.channel.kind) {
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

bool Displacer::surely_passes(const Trade& record) const noexcept {
  const bool is_sale = record.kind() == TradeKind::trade || record.kind() == TradeKind::cross;
  return unpaired_ == 0 &&
         (!record.is_trade() ||
          (is_sale && record.ts_event > latest_consolidated_ &&
           names_->instrument(record.instrument).channel.kind != FeedKind::consolidated));
}

std::optional<Displacer::Print> Displacer::pair(const Trade& trade, Role role,
                                                bool is_consolidated) {
  Print print{trade.ts_event, trade.has(TradeFlag::no_price) ? UnpairedPrints::any : trade.price,
              trade.size,     trade.trade_id,
              next_place_,    trade.instrument,
              role,           is_consolidated};
  if (trade.kind() == TradeKind::correction && role == Role::cancel) {
    print.price = print.size = UnpairedPrints::any;
  }
  return (role == Role::sale ? sales_ : amendments_).pair(print);
}

void Displacer::take_direct(Trade trade, Role role, const Instrument& named) {
  if (role == Role::sale && named.input < is_in_coverage_.size() && is_in_coverage_[named.input]) {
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
    if (const auto cancel = pair(trade, Role::cancel, false); cancel && is_waiting(cancel->place)) {
      displace_waiting(cancel->place);
    }
  }
  const std::optional<Print> copy = pair(trade, role, false);
  if (copy && !is_waiting(copy->place)) {
    if (role != Role::cancel && has_trade_id(trade)) {
      stand_ins_.push_back({trade.trade_id, copy->trade_id, trade.size, trade.instrument});
    }
    leave_out(trade, counts_->duplicates);
    return;
  }
  keep(trade);
  if (copy) {
    displace_waiting(copy->place);
  }
}

// A cancel must name the copy that is on the tape.
void Displacer::name_stand_in(Trade& cancel) const noexcept {
  for (const StandIn& one : stand_ins_ | std::views::reverse) {
    if (one.direct_id == cancel.trade_id && one.instrument == cancel.instrument &&
        one.size == cancel.size) {
      cancel.trade_id = one.consolidated_id;
      return;
    }
  }
}

void Displacer::take_consolidated(const Trade& trade, Role role, const Instrument& named) {
  latest_consolidated_ = std::max(latest_consolidated_, trade.ts_event);
  if (pair(trade, role, true)) {
    leave_out(trade, counts_->covered);
    return;
  }
  if (unpaired_ > 0) {
    ++unpaired_;
  } else if (is_worth_waiting_for(trade, named)) {
    unpaired_ = 1;
    awaited_ = trade.ts_event;
  }
  keep(trade);
}

// A wait delays a live tape. So where no direct feed of the venue has been heard, only a symbol's
// first trade waits, which may also be that feed's first.
bool Displacer::is_worth_waiting_for(const Trade& trade, const Instrument& named) {
  if (!waits_ || trade.has(TradeFlag::late) || trade.has(TradeFlag::bad_time)) {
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

void Displacer::displace_waiting(std::uint64_t place) noexcept {
  const std::size_t from_end = next_place_ - place;
  is_displaced_[is_displaced_.size() - from_end] = true;
  leave_out(records_[records_.size() - from_end], counts_->covered);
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
