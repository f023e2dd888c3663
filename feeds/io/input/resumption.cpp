#include "feeds/io/input/resumption.hpp"

#include <algorithm>
#include <ranges>

namespace tapeline::feeds {

bool RecordedFeed::has_all_of(std::uint64_t message) const noexcept {
  const auto range = std::ranges::lower_bound(whole, message, {}, &Gap::last);
  return range != whole.end() && range->first <= message;
}

bool Resumption::has_as_last(const Trade& trade) const noexcept {
  return std::ranges::any_of(trades_ | std::views::values,
                             [&trade](const HighWater& mark) { return mark.is_last(trade); });
}

void Resumption::add_to_tail(const Trade& trade, const Instrument& named) {
  latest_ = std::max(latest_, trade.ts_event);
  times_by_instrument_.resize(
      std::max(times_by_instrument_.size(), std::size_t{trade.instrument} + 1));
  if (Times*& times = times_by_instrument_[trade.instrument]; times == nullptr) {
    times = &before_tail_[{named.symbol, named.venue, named.channel.kind}];
  }
  tail_.push_back(trade);
  if (tail_.size() > longest_tail) {
    const std::int64_t time = tail_.front().ts_event;
    Times& times = *times_by_instrument_[tail_.front().instrument];
    times = {std::min(times.first, time), std::max(times.last, time)};
    tail_.pop_front();
  }
}

bool Resumption::has_given_way(const Trade& trade, const Instrument& named) const noexcept {
  const FeedKind other =
      named.channel.kind == FeedKind::direct ? FeedKind::consolidated : FeedKind::direct;
  const auto found = before_tail_.find({named.symbol, named.venue, other});
  return found != before_tail_.end() && trade.ts_event >= found->second.first &&
         trade.ts_event <= found->second.last;
}

void Resumption::add(const RecordedRun& run) {
  for (const RecordedRun::Span& span : run.spans) {
    RecordedFeed& feed = positions_[span.feed];
    const RecordedRun::Span& known = feed.latest;
    if (span.reached < known.reached) {
      continue;
    }
    if (span.name.session != known.name.session || span.name.selection != known.name.selection ||
        span.first <= known.last) {
      feed.whole.clear();
    }
    // What was cut from the last message before it, this one has.
    const bool follows_on = known.last >= std::max<std::uint64_t>(known.first, 1) &&
                            span.first == known.last + 1 && span.name.session == known.name.session;
    std::uint64_t next = follows_on ? known.last : span.first;
    feed.latest = span;
    const auto add_below = [&](std::uint64_t end) {
      if (next < end) {
        feed.whole.push_back({next, end - 1});
      }
    };
    for (const RecordedRun::Loss& loss : run.gaps) {
      if (loss.feed == span.feed && loss.gap.first <= span.last) {
        add_below(loss.gap.first);
        next = std::max(next, loss.gap.last + 1);
      }
    }
    add_below(span.last);
  }
}

}  // namespace tapeline::feeds
