#include "engine/surveys/promise_filter.hpp"

#include <algorithm>
#include <utility>

#include <tapeline/core/detail/merge/keys.hpp>

#include "feeds/wire/streams/capture_merge.hpp"

namespace tapeline::feeds {

void PromiseFilter::thin(DecodedChunk& chunk) {
  places_.clear();
  rises_.clear();
  is_kept_.assign(chunk.packets.size(), 0);
  for (std::size_t index = 0; index < chunk.packets.size(); ++index) {
    survey(chunk.packets[index], index);
  }
  // The trades of later chunks are not known yet, so each stream is brought up to date for them.
  for (Stream& stream : streams_) {
    keep_last_promise(stream);
    stream.next_place = 0;
  }
  std::ranges::sort(places_);
  for (const Rise& rise : rises_) {
    if (passes_a_trade(streams_[chunk.packets[rise.packet].stream], rise)) {
      is_kept_[rise.packet] = 1;
    }
  }
  if (!places_.empty()) {
    highest_earlier_place_ = std::max(highest_earlier_place_, places_.back());
  }

  std::size_t kept = 0;
  for (std::size_t index = 0; index < chunk.packets.size(); ++index) {
    chunk.packets[kept] = chunk.packets[index];
    kept += is_kept_[index];
  }
  chunk.packets.resize(kept);
}

// A learned hold learns from every promise, and a window moves them. A time that is too far ahead
// is not believed, so an earlier promise would stand.
bool PromiseFilter::is_exact_for(const MergeOptions& options) const noexcept {
  return !options.late_target && options.reorder == 0 &&
         std::ranges::all_of(options.port_reorder, [](auto window) { return window == 0; }) &&
         greatest_lead_ <= options.max_ahead.value_or(std::chrono::nanoseconds::max());
}

void PromiseFilter::survey(const DecodedFeed::Decoded& packet, std::size_t index) {
  if (packet.stream >= streams_.size()) {
    streams_.resize(packet.stream + 1);
  }
  Stream& stream = streams_[packet.stream];
  for (const Trade& trade : packet.trades) {
    is_kept_[index] = 1;
    // A trade is judged by its own stream's last promise, and sorts there if it is late.
    keep_last_promise(stream);
    places_.push_back(trade.ts_event);
    if (trade.ts_event < stream.promised) {
      places_.push_back(stream.promised);
    }
    note_lead(trade.ts_event, arrival_of(trade));
  }
  if (packet.progress > stream.promised) {
    rises_.push_back({index, std::exchange(stream.promised, packet.progress), packet.progress});
    stream.last_promise = index;
    note_lead(packet.progress, packet.now);
  }
}

void PromiseFilter::keep_last_promise(Stream& stream) {
  if (stream.last_promise != none) {
    is_kept_[std::exchange(stream.last_promise, none)] = 1;
  }
}

// Both ends count, since the rule for ties decides whether a key must be reached or passed.
bool PromiseFilter::passes_a_trade(Stream& stream, const Rise& rise) const noexcept {
  while (stream.next_place < places_.size() && places_[stream.next_place] < rise.from) {
    ++stream.next_place;
  }
  return rise.from <= highest_earlier_place_ ||
         (stream.next_place < places_.size() && places_[stream.next_place] <= rise.to);
}

void PromiseFilter::note_lead(std::int64_t time, std::int64_t received) noexcept {
  using std::chrono::nanoseconds;
  greatest_lead_ = std::max(
      greatest_lead_, detail::saturating_difference(nanoseconds(time), nanoseconds(received)));
}

}  // namespace tapeline::feeds
