// The records that a complete event gives.

#include <algorithm>
#include <functional>

#include "feeds/io/input/book_keeper.hpp"
#include "feeds/io/input/trade_outlet.hpp"

namespace tapeline::feeds {
namespace {

PriceLevel scaled(PriceLevel in_shares) noexcept {
  return {in_shares.price, std::min(in_shares.size, Quote::most_shares) * Trade::size_scale};
}

/// Whether a time is plausibly that of an event which has been received by then.
bool has_passed(std::int64_t time, const EventTime& now) noexcept {
  constexpr std::int64_t clocks_apart = 1'000'000'000;
  return time <= after(std::max(now.ts_recv.value_or(now.ts_event), now.ts_event), clocks_apart);
}

}  // namespace

void BookKeeper::give_event(Id book, const EventTime& as_sent) {
  Listing& listing = at(book);
  listing.has_news = false;
  if (!listing.is_wanted || is_restoring_) {
    return;
  }
  // Levels and the NBBO need a book's events in their order, even after a sort by time. A quote
  // keeps the time that its feed gave it.
  const bool steps_back =
      as_sent.ts_event < listing.last_time && has_passed(listing.last_time, as_sent);
  if (steps_back) [[unlikely]] {
    last_event_ = {listing.last_time, as_sent.ts_recv, as_sent.seq, true};
  }
  const EventTime& time = steps_back ? last_event_ : as_sent;
  listing.last_time = time.ts_event;
  if (quiet_below_ != 0) [[unlikely]] {
    last_event_ = time;
    if (time.seq.value_or(0) < quiet_below_) {
      std::erase_if(changed_, [book](const ChangedLevel& one) { return one.book == book; });
    } else {
      end_quiet();
    }
    return;
  }

  QuoteFlags flags;
  flags.set(QuoteFlag::stale, listing.is_stale || is_silent_);
  flags.set(QuoteFlag::no_symbol, !listing.has_symbol);
  if (!changed_.empty()) {
    give_levels(book, time, flags);
  }
  if (wants_quotes_) {
    flags.set(QuoteFlag::halted, listing.halts != 0);
    give_quotes(book, as_sent, time, flags);
  }
  last_event_ = time;  // Any sooner, the copy would wait for the decoder's stores.
}

void BookKeeper::keep_quiet_below(std::uint64_t seq) {
  if (seq != 0 || is_restoring_) {
    quiet_below_ = seq;
  } else if (quiet_below_ != 0) {
    end_quiet();
  }
}

void BookKeeper::list_levels(Id book, std::pmr::vector<ChangedLevel>& list) {
  if (const Listing& listing = at(book); schema_->kinds.levels && !listing.is_quoted) {
    for (const Side side : {Side::buy, Side::sell}) {
      for (const PriceLevel& level : listing.book.levels(side)) {
        list.push_back({book, side, level});
      }
    }
  }
}

void BookKeeper::end_quiet() {
  quiet_below_ = 0;
  auto gone = withdrawn_.begin();
  for (std::uint32_t number = 0; number < listings_.size(); ++number) {
    for (; gone != withdrawn_.end() && gone->book == Id{number}; ++gone) {
      changed_.push_back({gone->book, gone->side, {gone->level.price, 0}});
    }
    list_levels(Id{number}, changed_);
    restate(Id{number});
  }
  withdrawn_.clear();
}

// Books that are keeping quiet have given no levels that would have to be withdrawn.
void BookKeeper::begin_restoring() {
  is_restoring_ = true;
  for (std::uint32_t number = 0; quiet_below_ == 0 && number < listings_.size(); ++number) {
    list_levels(Id{number}, withdrawn_);
  }
}

// A snapshot's own times may be hours old, so the books take the time that the stream has reached.
// If it has none yet, they wait for its first event.
void BookKeeper::end_restoring(std::int64_t ts_recv, std::uint64_t seq) {
  is_restoring_ = false;
  const std::int64_t reached = std::max(last_event_.ts_event, outlet_->reached());
  if (reached <= 0 || seq < quiet_below_) {
    quiet_below_ = std::max<std::uint64_t>(quiet_below_, 1);
    return;
  }
  last_event_ = {reached, ts_recv, seq, last_event_.is_inferred};
  end_quiet();
}

// A level that changed twice in an event, as that of a modified order does, is given once.
void BookKeeper::give_levels(Id book, const EventTime& time, QuoteFlags flags) {
  const auto of_others = [book](const ChangedLevel& one) { return one.book != book; };
  const auto is_same_level = [](const ChangedLevel& a, const ChangedLevel& b) {
    return a.side == b.side && a.level.price == b.level.price;
  };
  // The changes of other books' events may lie among this one's.
  std::size_t last = changed_.size();
  while (last > 0 && of_others(changed_[last - 1])) {
    --last;
  }
  flags.set(QuoteFlag::time_inferred, time.is_inferred);
  for (std::size_t place = 0; place < last; ++place) {
    const ChangedLevel& change = changed_[place];
    const bool is_last = place + 1 == last;
    if (of_others(change) || (!is_last && !of_others(changed_[place + 1]) &&
                              is_same_level(change, changed_[place + 1]))) {
      continue;
    }
    flags.set(QuoteFlag::last, is_last);
    outlet_->emit_own(
        record_of(Level{time.ts_event, time.ts_recv, change.side, change.level.price,
                        scaled(change.level).size, time.seq, at(book).instrument, flags}));
  }
  std::erase_if(changed_, std::not_fn(of_others));
}

inline BookKeeper::Top BookKeeper::round_lot_top(Listing& listing) noexcept {
  const auto walk = [&listing](Side side, std::uint8_t& reach) {
    const PriceLevel top = listing.book.round_lot(side, listing.lot);
    reach = top.is_empty() || top.price != listing.book.best(side).price ? any_depth : 0;
    return top;
  };
  return {walk(Side::buy, listing.reach[0]), walk(Side::sell, listing.reach[1])};
}

void BookKeeper::give_quotes(Id book, const EventTime& as_sent, const EventTime& in_order,
                             QuoteFlags flags) {
  Listing& listing = at(book);
  Top top{listing.book.best(Side::buy), listing.book.best(Side::sell)};
  Top lot_top = top;
  QuoteFlags lot_flags = flags;
  listing.reach = {};
  if (listing.is_quoted) {
    flags.set(QuoteFlag::bid_ineligible, !top.bid.is_empty() && !listing.is_bid_eligible);
    flags.set(QuoteFlag::ask_ineligible, !top.ask.is_empty() && !listing.is_ask_eligible);
    lot_flags = flags;
  } else if (!top.is_empty()) {
    if (listing.lot == 0) [[unlikely]] {
      look_up_lot(book);
    }
    lot_top = wants_lot_quotes_ ? round_lot_top(listing) : top;
    top = schema_->top == TopKind::round_lot ? lot_top : top;
    flags.set(QuoteFlag::bid_ineligible, !top.bid.is_empty() && top.bid.size < listing.lot);
    flags.set(QuoteFlag::ask_ineligible, !top.ask.is_empty() && top.ask.size < listing.lot);
  }

  // The flags of a market that stays empty are no news.
  const auto moves = [](Top& given, QuoteFlags& given_flags, const Top& now, QuoteFlags now_flags) {
    const bool differs = now != given || (now_flags != given_flags && !now.is_empty());
    given = now;
    given_flags = now_flags;
    return differs;
  };
  const auto record = [&](const Top& of, QuoteFlags its_flags, RecordTag tag) {
    const EventTime& time = tag == RecordTag::quote ? as_sent : in_order;
    its_flags.set(QuoteFlag::time_inferred, time.is_inferred);
    return record_of(Quote{time.ts_event, time.ts_recv, scaled(of.bid), scaled(of.ask), time.seq,
                           listing.instrument, its_flags},
                     tag);
  };
  bool gives_lot_quote = schema_->needs_nbbo() && listing.is_of_a_venue &&
                         moves(listing.lot_quote, listing.lot_flags, lot_top, lot_flags);
  QuoteFlags but_for_doubt = flags;
  but_for_doubt.set(QuoteFlag::stale, false);
  const bool is_only_doubted =
      listing.is_doubted && top == listing.quote && but_for_doubt == listing.quote_flags;
  if (schema_->kinds.quotes && !is_only_doubted &&
      moves(listing.quote, listing.quote_flags, top, flags)) {
    Trade quote = record(top, flags, RecordTag::quote);
    const bool serves_both = listing.is_of_a_venue && top == lot_top && flags == lot_flags &&
                             as_sent.ts_event == in_order.ts_event;
    set_gives_way(quote, schema_->needs_nbbo() && !serves_both);
    gives_lot_quote = gives_lot_quote && !serves_both;
    outlet_->emit_own(quote);
  }
  if (gives_lot_quote) {
    outlet_->emit_own(record(lot_top, lot_flags, RecordTag::round_lot_quote));
  }
}

}  // namespace tapeline::feeds
