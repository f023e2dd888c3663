#include "feeds/io/input/trade_outlet.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/book_keeper.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/resumption.hpp"

namespace tapeline::feeds {
namespace {

constexpr unsigned bit_of(RecordTag tag) noexcept { return 1U << static_cast<unsigned>(tag); }

}  // namespace

std::size_t TradeQueue::take(std::span<Trade> out) noexcept {
  const std::size_t count = std::min(out.size(), trades_.size() - taken_);
  std::ranges::copy(waiting().first(count), out.begin());
  drop(count);
  return count;
}

TradeOutlet::TradeOutlet(FeedInput& input, const TradeSchema& schema, TradeQueue& queue,
                         std::uint32_t stream)
    : input_(&input),
      schema_(&schema),
      queue_(&queue),
      stream_(stream),
      memory_(schema.reserve),
      renumbered_(memory()),
      recorded_until_(schema.resumption != nullptr ? schema.resumption->latest() : no_progress),
      occurrences_(memory()),
      halted_(memory()) {}

TradeOutlet::~TradeOutlet() = default;

BookKeeper* TradeOutlet::books() {
  if (!books_ && schema_->needs_books()) {
    books_ = std::make_unique<BookKeeper>(*this, *schema_);
  }
  return books_.get();
}

[[gnu::always_inline]] inline void TradeOutlet::prepare(Trade& trade) {
  if (options().clock_offset != 0) {
    trade.ts_event = corrected(trade.ts_event);
    trade.ts_recv = trade.knows(TradeField::ts_recv) ? corrected(trade.ts_recv) : 0;
  }
  if (schema_->needs_ts_recv && !trade.knows(TradeField::ts_recv)) [[unlikely]] {
    throw FeedError(input_->name, fmt::format("trade {} has no receive time, which <<key=ts_recv>> "
                                              "and <<max-ahead>> need. Leave them out.",
                                              tally_.all() + 1));
  }
  if (!waiting_losses_.empty()) [[unlikely]] {
    give_waiting_losses(trade);
  }
}

[[gnu::always_inline]] inline void TradeOutlet::keep(Trade& trade) {
  if (gaps_due_ != 0) [[unlikely]] {
    const unsigned kind = bit_of(trade.tag());
    trade.set(TradeFlag::gap, (gaps_due_ & kind) != 0 || trade.has(TradeFlag::gap));
    gaps_due_ &= ~kind;
  }
  trade.instrument = in_this_session(trade.instrument);
  queue_->push(trade);
  ++tally_.taken;
  last_.ts_event = trade.ts_event;
  last_.ts_recv = trade.ts_recv;
  last_.instrument = trade.instrument;
  last_.bits = trade.bits;
}

void TradeOutlet::emit(Trade trade) {
  prepare(trade);
  if (!is_wanted(trade)) {
    last_filtered_ = trade.has(TradeFlag::bad_time) ? last_filtered_ : trade.ts_event;
    filter();
    return;
  }
  if (!trade.is_trade()) [[unlikely]] {
    // Without the NBBO that it gave way to, a quote is all that there is to make one from.
    set_gives_way(trade, gives_way(trade) && schema_->needs_nbbo());
    if (trade.tag() == RecordTag::quote && !gives_way(trade) && schema_->needs_nbbo()) {
      const QuoteFlags flags = quote_in(trade).flags;
      has_ineligible_sides_ |=
          flags.has(QuoteFlag::bid_ineligible) || flags.has(QuoteFlag::ask_ineligible);
    }
    (relayed_quotes_ ? *relayed_quotes_ : relayed_quotes_.emplace(memory())).pass(trade);
  } else if ((trade.ts_event <= recorded_until_ || trade.seq < recorded_below_) &&
             is_recorded(trade)) [[unlikely]] {
    filter();
    return;
  } else if (trade.seq < replayed_below_) [[unlikely]] {
    trade.set(TradeFlag::replayed);
  }
  if (trade.is_trade() && (trade.has(TradeFlag::no_price) || trade.has(TradeFlag::no_symbol)))
      [[unlikely]] {
    incomplete_.unpriced +=
        trade.has(TradeFlag::no_price) && trade.kind() != TradeKind::cancel ? 1U : 0U;
    incomplete_.unnamed += trade.has(TradeFlag::no_symbol) ? 1U : 0U;
  }
  keep(trade);
}

void TradeOutlet::skip_recorded(const RecordedFeed* feed) noexcept {
  recorded_ = feed;
  recorded_below_ = feed != nullptr ? feed->latest.last + 1 : 0;
}

std::optional<std::int64_t> TradeOutlet::outage_began(std::uint64_t message) const noexcept {
  const bool was_missed =
      recorded_ != nullptr && message >= recorded_->latest.last && message < replayed_below_;
  return was_missed ? std::optional(recorded_->latest.reached - options().clock_offset)
                    : std::nullopt;
}

bool TradeOutlet::is_recorded(const Trade& trade) {
  const Resumption* const resumption = schema_->resumption;
  if (resumption == nullptr) {
    return false;
  }
  // Numbers may start again unseen, so a time that is sure must not be later than the recordings.
  const bool may_be_old = trade.ts_event <= recorded_until_ || trade.has(TradeFlag::time_inferred);
  // It may have gained or lost its name since it was recorded.
  const bool is_by_number =
      recorded_ != nullptr &&
      ((may_be_old && recorded_->has_all_of(trade.seq)) ||
       (trade.seq == recorded_->latest.last && resumption->has_as_last(trade)));
  const Instrument& named = schema_->names->instrument(in_this_session(trade.instrument));
  return is_by_number || resumption->has(trade, named) ||
         (trade.seq != 0 && trade.seq <= received_through_ &&
          resumption->has_given_way(trade, named));
}

void TradeOutlet::catch_up(std::uint64_t live_from, std::uint64_t recorded_below) {
  replayed_below_ = live_from;
  received_through_ = recorded_below;
  if (books() != nullptr) {
    books_->keep_quiet_below(recorded_below);
  }
}

void TradeOutlet::emit_own(Trade record) {
  prepare(record);
  schema_->keeps_time_of(record) ? keep(record) : filter();
}

std::int64_t TradeOutlet::reached() const noexcept {
  const bool has_kept = tally_.taken > 0;
  return std::max(promised, has_kept ? last_.ts_event - options().clock_offset : no_progress);
}

void TradeOutlet::flag_gap() {
  lose_track();
  gaps_due_ = schema_->needs_books() ? ~0U : bit_of(RecordTag::trade);
}

void TradeOutlet::lose_track() {
  if (books() != nullptr) {
    books_->lose_track();
  }
  // Levels that are yet to come are changes to a book that was not seen.
  if (!relayed_quotes_ && schema_->kinds.levels) {
    relayed_quotes_.emplace(memory());
  }
  if (relayed_quotes_) {
    relayed_quotes_->lose_track(Trade(last_), [this](Trade record) { keep(record); });
  }
}

void TradeOutlet::set_silent(bool is_silent) {
  if (books() != nullptr) {
    books_->set_silent(is_silent);
  }
  if (relayed_quotes_) {
    relayed_quotes_->set_silent(is_silent, Trade(last_), [this](Trade record) { keep(record); });
  }
}

void TradeOutlet::emit(std::span<const Trade> trades) {
  const bool changes_none =
      options().clock_offset == 0 && !schema_->needs_ts_recv && schema_->selection.keeps_all() &&
      waiting_losses_.empty() && (gaps_due_ & bit_of(RecordTag::trade)) == 0 &&
      earlier_sessions_below_ == 0 && schema_->kinds.trades && schema_->resumption == nullptr &&
      replayed_below_ == 0 && std::ranges::all_of(trades, &Trade::is_trade);
  if (changes_none && trades.size() > 1) {
    queue_->push(trades.first(trades.size() - 1));
    tally_.taken += trades.size() - 1;
    trades = trades.last(1);
  }
  for (const Trade& trade : trades) {
    emit(trade);
  }
}

std::int64_t TradeOutlet::progress() const noexcept {
  std::int64_t time = 0;
  const bool unusable =
      promised == no_progress || __builtin_add_overflow(promised, options().clock_offset, &time);
  return unusable ? no_progress : time;
}

inline bool TradeOutlet::is_wanted(const Trade& trade) {
  if (!schema_->takes(trade)) [[unlikely]] {
    has_left_out_quotes_ = has_left_out_quotes_ || !schema_->needs_books();
    return false;
  }
  const Selection<std::int64_t>& selection = schema_->selection;
  if (selection.keeps_all()) {
    return true;
  }
  if (!schema_->keeps_time_of(trade)) {
    return false;
  }
  const bool is_chosen =
      selection.keeps_symbol(schema_->names->instrument(trade.instrument).symbol);
  unnamed_left_out_ += !is_chosen && trade.is_trade() && trade.has(TradeFlag::no_symbol) ? 1U : 0U;
  return is_chosen;
}

std::int64_t TradeOutlet::corrected(std::int64_t time) const {
  if (__builtin_add_overflow(time, options().clock_offset, &time)) [[unlikely]] {
    throw FeedError(
        input_->name,
        fmt::format("clock_offset= takes trade {} outside the years 1677 to 2262. Lower it.",
                    tally_.all() + 1));
  }
  return time;
}

}  // namespace tapeline::feeds
