#include "feeds/io/input/trade_outlet.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/bytes/text.hpp"
#include "feeds/io/bytes/utf8.hpp"
#include "feeds/io/input/book_keeper.hpp"
#include "feeds/io/input/catalogue.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/resumption.hpp"
#include "feeds/io/input/session_name.hpp"
#include "feeds/io/input/status_board.hpp"
#include "feeds/io/input/symbols.hpp"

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

constexpr unsigned bit_of(RecordTag tag) noexcept { return 1U << static_cast<unsigned>(tag); }

/// Tapes keep it, so it must be the same in every release. It is never 0.
std::uint32_t channel_id_of(std::string_view name) noexcept {
  constexpr std::int64_t ids = (std::int64_t{1} << FeedChannel::id_bits) - 1;
  return static_cast<std::uint32_t>(1 + hash_of(name) % ids);
}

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
         (trade.seq != 0 && trade.seq <= recorded_below_ &&
          resumption->has_given_way(trade, named));
}

void TradeOutlet::catch_up(std::uint64_t live_from, std::uint64_t recorded_below) {
  replayed_below_ = live_from;
  recorded_below_ = recorded_below;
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

StreamEnd TradeOutlet::end_if_heard(std::optional<std::int64_t> heard) const noexcept {
  StreamEnd end{std::max({last_.ts_event, last_filtered_, progress()}), last_.ts_recv,
                last_.instrument};
  // Heartbeats have no time of the venue's, so the quiet is measured on the receiver's clock.
  if (std::int64_t quiet = 0; heard && last_.knows(TradeField::ts_recv) && *heard > last_.ts_recv &&
                              !__builtin_sub_overflow(*heard, last_.ts_recv, &quiet)) {
    end.ts_event = std::max(end.ts_event, after(last_.ts_event, quiet));
    end.ts_recv = *heard;
  }
  return end;
}

// A sorter may be long past the last record, and any other port must promise nothing new.
void TradeOutlet::tell_end(RecordTag tag, const StreamEnd& end, const StreamEnd& sorted_at) {
  const bool is_wanted =
      tag == RecordTag::last_quote ? schema_->needs_nbbo() : schema_->tells_ends && !has_told_end_;
  has_told_end_ = true;
  if (!is_wanted || tally_.taken == 0) {
    return;
  }
  Trade place = last_;
  if (schema_->losses == Losses::before_next_trade) {
    place.ts_event = sorted_at.ts_event;
    place.ts_recv = sorted_at.ts_recv;
  }
  queue_->push(end_record(end, tag, place));
}

void TradeOutlet::end_quotes(StreamEnd end, const StreamEnd& sorted_at) {
  tell_end(RecordTag::end_of_stream, end, end);
  if (books_) {
    for (const std::uint32_t instrument : books_->in_nbbo()) {
      end.instrument = in_this_session(instrument);
      tell_end(RecordTag::last_quote, end, sorted_at);
    }
  }
  if (relayed_quotes_) {
    relayed_quotes_->for_each_whole([&](const Trade& quote) {
      end.instrument = quote.instrument;
      end.is_of_nbbo = quote.tag() == RecordTag::nbbo;
      if (end.is_of_nbbo || !gives_way(quote)) {
        tell_end(RecordTag::last_quote, end, sorted_at);
      }
    });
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

void TradeOutlet::give_waiting_losses(const Trade& neighbour) {
  for (const auto& [loss, occurrence] : waiting_losses_) {
    queue_->push(status_record(loss, neighbour, occurrence));
  }
  waiting_losses_.clear();
}

void TradeOutlet::finish(std::optional<std::int64_t> heard) {
  if (books_) {
    books_->finish();
  }
  const StreamEnd end = end_if_heard(heard);
  tell_end(RecordTag::end_of_stream, end, end);
  if (std::exchange(has_left_out_quotes_, false)) {
    note(
        "it also holds quotes, levels or the NBBO, which were filtered. Name those that you want "
        "with <<as>>.");
  }
  if (const std::uint64_t count = std::exchange(unnamed_left_out_, 0); count > 0) {
    note(
        fmt::format("<<symbols>> left out {} trade{} with no known symbol, which may have been of "
                    "those that you "
                    "chose. To name them, read the day from its start, with no gaps.",
                    count, count == 1 ? "" : "s"));
  }
  if (std::exchange(has_ineligible_sides_, false)) {
    note(
        "some of its quotes have ineligible sides, which are left out of the NBBO. If those are "
        "odd lots, the round lots behind them are not known: record with <<top=round-lot>>.");
  }
  give_waiting_losses(no_neighbour(std::numeric_limits<std::int64_t>::max()));
}

void TradeOutlet::relay(const Status& status) {
  input_->recordings.add(status, *schema_->names);
  // A position is true only of the tape that its own handler made.
  if (status.kind == StatusKind::position) {
    return;
  }
  // A feed's own gap was followed by stale quotes, but an output that dropped records knew of none.
  if (status.kind == StatusKind::gap &&
      schema_->names->conditions(status.reason) == dropped_reason) {
    lose_track();
  }
  if (is_loss(status.kind)) {
    input_->relayed.add(status, schema_->names->instrument(status.instrument).symbol,
                        schema_->names->conditions(status.reason) == dropped_reason);
  }
  report(status, is_loss(status.kind)
                     ? occurrences_[{status.instrument, status.ts_recv, status.first}]++
                     : 0);
}

void TradeOutlet::reject(FeedInput& origin, std::uint64_t offset, std::string_view cause,
                         std::string_view message) {
  ++tally_.rejected;
  tell([&origin, reason = fmt::format("byte {}: {}", offset, cause), bytes = std::string(message)] {
    if (origin.reject) {
      origin.reject(0, reason, in_hex(bytes));
    } else {
      origin.findings.loss(
          reason +
          " It was left out. Keep such messages with <<rejects=FILE>>, or pass <<allow-loss>>.");
    }
  });
}

void TradeOutlet::note(std::string sentence) const {
  tell([input = input_, text = std::move(sentence)] { input->findings.note(text); });
}

void TradeOutlet::loss(std::string sentence) const {
  tell([input = input_, text = std::move(sentence)] { input->findings.loss(text); });
}

void TradeOutlet::tell(std::function<void()> remark) const {
  postponed_ != nullptr ? postponed_->tell(std::move(remark)) : remark();
}

void TradeOutlet::report(Status status, std::uint32_t occurrence) {
  status.ts_recv = corrected(status.ts_recv);
  if ((status.kind == StatusKind::halt || status.kind == StatusKind::resume) &&
      !schema_->selection.keeps_symbol(schema_->names->instrument(status.instrument).symbol)) {
    return;
  }
  const bool is_record = is_loss(status.kind) || schema_->keeps_statuses_in_place;
  if (is_record && schema_->losses == Losses::at_once) {
    queue_->push(status_record(status, last_, occurrence));
  } else if (is_record && schema_->losses == Losses::before_next_trade) {
    waiting_losses_.emplace_back(status, occurrence);
  }
  if (schema_->statuses != nullptr) {
    schema_->statuses->post(status);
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
