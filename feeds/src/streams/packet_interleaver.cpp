#include "streams/packet_interleaver.hpp"

#include <algorithm>
#include <functional>

namespace tapeline::feeds {
namespace {

std::int64_t saturated_sum(std::int64_t a, std::int64_t b) noexcept {
  using Limits = std::numeric_limits<std::int64_t>;
  std::int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) [[unlikely]] {
    return b < 0 ? Limits::min() : Limits::max();
  }
  return sum;
}

}  // namespace

std::int64_t PacketInterleaver::Cursor::time() const noexcept {
  return saturated_sum(ahead.front().time, capture.input->options.clock_offset);
}

PacketInterleaver::PacketInterleaver(std::span<const Capture> captures) {
  for (const Capture& capture : captures) {
    unplaced_.push_back(cursors_.size());
    cursors_.push_back({capture, open_capture(*capture.input, *capture.bytes)});
    any_pipe_ = std::max(any_pipe_, capture.bytes->stream().descriptor());
  }
}

PacketInterleaver::Next PacketInterleaver::next() {
  if (const Flow flow = line_up(); flow != Flow::data) {
    return {flow};
  }
  std::ranges::pop_heap(turns_, std::greater{});
  const auto [time, capture] = turns_.back();
  turns_.pop_back();
  unplaced_.push_back(capture);
  std::span<const CapturedPacket>& ahead = cursors_[capture].ahead;
  const CapturedPacket* const packet = &ahead.front();
  ahead = ahead.subspan(1);
  return {Flow::data, capture, packet, steadied(time)};
}

int PacketInterleaver::descriptor() const noexcept {
  const int awaited =
      unplaced_.empty() ? -1 : cursors_[unplaced_.back()].capture.bytes->stream().descriptor();
  return awaited >= 0 ? awaited : any_pipe_;
}

Flow PacketInterleaver::line_up() {
  for (; !unplaced_.empty(); unplaced_.pop_back()) {
    Cursor& cursor = cursors_[unplaced_.back()];
    if (cursor.ahead.empty()) {
      const Read got = cursor.reader->read(cursor.batch);
      if (got.flow == Flow::wait) {
        return Flow::wait;
      }
      cursor.ahead = std::span(cursor.batch).first(got.size);
    }
    if (!cursor.ahead.empty()) {
      turns_.emplace_back(cursor.time(), unplaced_.back());
      std::ranges::push_heap(turns_, std::greater{});
    }
  }
  return turns_.empty() ? Flow::end : Flow::data;
}

// After a clock is set back, or one packet is dated far ahead, time must run on, or no wait ends.
std::int64_t PacketInterleaver::steadied(std::int64_t time) noexcept {
  constexpr std::int64_t jitter = 1'000'000'000;
  if (saturated_sum(saturated_sum(time, skew_), jitter) < now_) [[unlikely]] {
    skew_ = saturated_sum(now_, -std::max(time, std::int64_t{0}));
  }
  now_ = std::max(now_, saturated_sum(time, skew_));
  return now_;
}

}  // namespace tapeline::feeds
