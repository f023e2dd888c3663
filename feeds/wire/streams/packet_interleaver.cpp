#include "feeds/wire/streams/packet_interleaver.hpp"

#include <algorithm>
#include <exception>
#include <functional>

#include <tapeline/core/detail/prefetch.hpp>

#include "feeds/wire/lines/stream.hpp"

namespace tapeline::feeds {
namespace {

// A batch is worth a task, and a few of them stay in the last-level cache.
constexpr std::size_t largest_batch = std::size_t{1} << 20U;
constexpr std::size_t least_batch = std::size_t{32} << 10U;
constexpr std::size_t batches_in_all = std::size_t{4} << 20U;
constexpr std::size_t least_round = 2048;  // In packets.
constexpr std::size_t packets_prefetched = 16;

std::int64_t saturated_sum(std::int64_t a, std::int64_t b) noexcept {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) [[unlikely]] {
    return b < 0 ? std::numeric_limits<std::int64_t>::min()
                 : std::numeric_limits<std::int64_t>::max();
  }
  return sum;
}

}  // namespace

PacketInterleaver::Cursor::Cursor(const Capture& capture, Workers* workers)
    : input(capture.input),
      clock_offset(input->options.clock_offset),
      tap(*input, *capture.bytes, workers) {}

inline std::int64_t PacketInterleaver::Cursor::time() const noexcept {
  return saturated_sum(unread.front().time, clock_offset);
}

bool PacketInterleaver::Cursor::has_copy_of(const Cursor& other) const {
  const PacketBatch::Packet& ours = unread.front();
  const PacketBatch::Packet& theirs = other.unread.front();
  if (ours.kind != PacketBatch::Kind::udp || theirs.kind != ours.kind || !ours.timed ||
      ours.provenance == Provenance::recovered || is_cut(ours.provenance) ||
      is_cut(theirs.provenance) || ours.time != theirs.time || ours.bytes() != theirs.bytes() ||
      batch->destinations[ours.destination] != other.batch->destinations[theirs.destination]) {
    return false;
  }
  const Line* const line = other.lines[theirs.destination];
  return line != nullptr && line->numbered && !input->options.stream &&
         are_read_alike(input->options, other.input->options);
}

PacketInterleaver::PacketInterleaver(std::span<const Capture> captures, Workers* workers) {
  for (const Capture& capture : captures) {
    unplaced_.push_back(cursors_.size());
    cursors_.push_back(std::make_unique<Cursor>(capture, workers));
    any_pipe_ = std::max(any_pipe_, cursors_.back()->tap.descriptor());
  }
}

Read PacketInterleaver::deal(StreamSet& lines, std::size_t most) {
  std::size_t dealt = 0;
  while (dealt < most && spent_size_ < 2 * largest_batch) {
    // One batch of a capture is read while its last is decoded, so a round must not need two.
    if (dealt >= least_round && !unplaced_.empty()) {
      break;
    }
    if (const Flow flow = line_up(lines); flow != Flow::data) {
      return {dealt, flow};
    }
    while (dealt < most) {
      ++dealt;
      deal_first(lines);
      if (!unplaced_.empty()) [[unlikely]] {
        break;
      }
    }
    if (std::exchange(has_spent_copies_, false)) {
      std::erase_if(places_,
                    [&](const Place& one) { return cursors_[one.capture]->unread.empty(); });
      std::ranges::make_heap(places_, std::greater{});
    }
  }
  return {dealt, Flow::data};
}

[[gnu::always_inline]] inline void PacketInterleaver::deal_first(StreamSet& lines) {
  const std::int64_t time = places_.front().time;
  const std::size_t capture = places_.front().capture;
  Cursor& cursor = *cursors_[capture];
  const std::int64_t now = steadied(time);
  give(cursor, now, lines);
  if (is_at(1, time) || is_at(2, time)) [[unlikely]] {
    for (std::size_t copies = take_copies(1, cursor, time) + take_copies(2, cursor, time);
         copies > 0; --copies) {
      give(cursor, now, lines);
    }
  }
  cursor.unread = cursor.unread.subspan(1);
  if (cursor.unread.empty()) [[unlikely]] {
    std::ranges::pop_heap(places_, std::greater{});
    places_.pop_back();
    unplace(capture);
  } else {
    move_on(0, cursor.time());
  }
}

void PacketInterleaver::unplace(std::size_t capture) {
  active_ += std::exchange(cursors_[capture]->has_begun, true) ? 0U : 1U;
  unplaced_.push_back(capture);
}

// It returns how many it has passed over, at this place in the heap and below it.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the heap
std::size_t PacketInterleaver::take_copies(std::size_t place, const Cursor& of, std::int64_t time) {
  if (!is_at(place, time)) {
    return 0;
  }
  const std::size_t below =
      take_copies(2 * place + 1, of, time) + take_copies(2 * place + 2, of, time);
  Cursor& cursor = *cursors_[places_[place].capture];
  if (!cursor.has_copy_of(of)) {
    return below;
  }
  cursor.unread = cursor.unread.subspan(1);
  if (cursor.unread.empty()) {
    has_spent_copies_ = true;
    unplace(places_[place].capture);
  } else {
    move_on(place, std::max(time, cursor.time()));
  }
  return below + 1;
}

void PacketInterleaver::recycle() {
  constexpr std::size_t most_spare = 16;
  for (std::unique_ptr<PacketBatch>& batch : spent_) {
    batch->clear();
    if (spare_.size() < most_spare) {
      spare_.push_back(std::move(batch));
    }
  }
  spent_.clear();
  spent_size_ = 0;
  for (Cursor* const cursor : std::exchange(ended_, {})) {
    cursor->tap.close();
  }
}

int PacketInterleaver::descriptor() const noexcept {
  const int awaited = unplaced_.empty() ? -1 : cursors_[unplaced_.back()]->tap.descriptor();
  return awaited >= 0 ? awaited : any_pipe_;
}

Flow PacketInterleaver::line_up(StreamSet& lines) {
  for (; !unplaced_.empty(); unplaced_.pop_back()) {
    Cursor& cursor = *cursors_[unplaced_.back()];
    const Flow flow = refill(cursor);
    if (flow == Flow::wait) {
      return Flow::wait;
    }
    if (flow == Flow::data) {
      cursor.began = cursor.began.value_or(cursor.time());
      places_.push_back({cursor.time(), *cursor.began, unplaced_.back()});
      std::ranges::push_heap(places_, std::greater{});
    } else {
      active_ -= cursor.has_begun ? 1 : 0;
      ended_.push_back(&cursor);
      lines.end_capture(*cursor.input);
    }
  }
  return places_.empty() ? Flow::end : Flow::data;
}

Flow PacketInterleaver::refill(Cursor& cursor) {
  for (bool has_read = false; cursor.unread.empty(); has_read = true) {
    if (cursor.batch) {
      if (cursor.batch->failure) {
        std::rethrow_exception(cursor.batch->failure);
      }
      const Flow flow = cursor.batch->flow;
      spent_size_ += cursor.batch->size;
      spent_.push_back(std::move(cursor.batch));
      if (flow == Flow::end || (flow == Flow::wait && has_read)) {
        return flow;
      }
    }
    if (spare_.empty()) {
      spare_.push_back(std::make_unique<PacketBatch>());
    }
    const std::size_t size =
        std::clamp(batches_in_all / std::max<std::size_t>(active_, 1), least_batch, largest_batch);
    cursor.batch = cursor.tap.next(std::move(spare_.back()), size);
    spare_.pop_back();
    cursor.unread = cursor.batch->packets;
    cursor.lines.assign(cursor.batch->destinations.size(), nullptr);
  }
  return Flow::data;
}

[[gnu::always_inline]] inline void PacketInterleaver::give(Cursor& cursor, std::int64_t now,
                                                           StreamSet& lines) {
  const PacketBatch::Packet& packet = cursor.unread.front();
  tapeline::detail::prefetch_ahead(&packet, packets_prefetched);
  const Arrival arrival{packet.time, packet.timed, cursor.input, packet.offset};
  if (packet.provenance == Provenance::recovered) [[unlikely]] {
    lines.receive_reply(cursor.batch->destinations[packet.destination], packet.bytes(), arrival,
                        now);
  } else if (packet.kind == PacketBatch::Kind::udp) [[likely]] {
    Line*& line = cursor.lines[packet.destination];
    if (line != nullptr) [[likely]] {
      lines.receive(*line, packet.bytes(), arrival, now);
    } else {
      line = lines.receive(cursor.batch->destinations[packet.destination], packet.bytes(), arrival,
                           now);
      if (line != nullptr) {
        line->provenance = packet.provenance;
      }
    }
  } else if (packet.kind == PacketBatch::Kind::damaged) {
    lines.receive_damaged(cursor.batch->destinations[packet.destination], packet.bytes(), arrival);
  }
}

// It does half the work of a pop and a push, and next to none while one capture stays first.
inline void PacketInterleaver::move_on(std::size_t hole, std::int64_t time) noexcept {
  const std::span heap(places_);
  const Place place{time, heap[hole].began, heap[hole].capture};
  for (std::size_t child = 2 * hole + 1; child < heap.size(); child = 2 * hole + 1) {
    if (child + 1 < heap.size() && heap[child + 1] < heap[child]) {
      ++child;
    }
    if (place < heap[child]) {
      break;
    }
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = place;
}

// After a clock is set back, or one packet is dated far ahead, time must run on, or no wait ends.
inline std::int64_t PacketInterleaver::steadied(std::int64_t time) noexcept {
  constexpr std::int64_t jitter = 1'000'000'000;
  if (saturated_sum(saturated_sum(time, skew_), jitter) < now_) [[unlikely]] {
    skew_ = saturated_sum(now_, -std::max(time, std::int64_t{0}));
  }
  now_ = std::max(now_, saturated_sum(time, skew_));
  return now_;
}

}  // namespace tapeline::feeds
