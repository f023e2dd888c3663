#include "feeds/wire/streams/packet_interleaver.hpp"

#include <algorithm>
#include <functional>

namespace tapeline::feeds {
namespace {

std::int64_t saturated_sum(std::int64_t a, std::int64_t b) noexcept {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) [[unlikely]] {
    return b < 0 ? std::numeric_limits<std::int64_t>::min()
                 : std::numeric_limits<std::int64_t>::max();
  }
  return sum;
}

}  // namespace

inline std::int64_t PacketInterleaver::Cursor::time() const noexcept {
  return saturated_sum(reader.next_time(), capture.input->options.clock_offset);
}

PacketInterleaver::PacketInterleaver(std::span<const Capture> captures) {
  for (const Capture& capture : captures) {
    unplaced_.push_back(cursors_.size());
    cursors_.push_back(std::make_unique<Cursor>(capture));
    any_pipe_ = std::max(any_pipe_, capture.bytes->stream().descriptor());
  }
}

PacketInterleaver::Next PacketInterleaver::next() {
  if (const Flow flow = taken_from_ != nullptr ? move_on() : line_up(); flow != Flow::data) {
    return {flow};
  }
  const auto [time, capture] = turns_.front();
  taken_from_ = cursors_[capture].get();
  return {Flow::data, capture, &taken_from_->reader.take(), steadied(time)};
}

int PacketInterleaver::descriptor() const noexcept {
  const Cursor* const cursor = unplaced_.empty() ? taken_from_ : cursors_[unplaced_.back()].get();
  const int awaited = cursor == nullptr ? -1 : cursor->capture.bytes->stream().descriptor();
  return awaited >= 0 ? awaited : any_pipe_;
}

Flow PacketInterleaver::line_up() {
  for (; !unplaced_.empty(); unplaced_.pop_back()) {
    Cursor& cursor = *cursors_[unplaced_.back()];
    const Flow flow = cursor.reader.peek();
    if (flow == Flow::wait) {
      return Flow::wait;
    }
    if (flow == Flow::data) {
      turns_.emplace_back(cursor.time(), unplaced_.back());
      std::ranges::push_heap(turns_, std::greater{});
    }
  }
  return turns_.empty() ? Flow::end : Flow::data;
}

inline Flow PacketInterleaver::move_on() {
  const Flow flow = taken_from_->reader.peek();
  if (flow == Flow::data) [[likely]] {
    turns_.front().first = taken_from_->time();
    sift_down();
  } else if (flow == Flow::end) {
    std::ranges::pop_heap(turns_, std::greater{});
    turns_.pop_back();
    taken_from_ = nullptr;
    return line_up();
  }
  return flow;
}

// It does half the work of a pop and a push, and next to none while one capture stays first.
inline void PacketInterleaver::sift_down() noexcept {
  const std::span turns(turns_);
  const Turn turn = turns.front();
  std::size_t hole = 0;
  for (std::size_t child = 1; child < turns.size(); child = 2 * hole + 1) {
    if (child + 1 < turns.size() && turns[child + 1] < turns[child]) {
      ++child;
    }
    if (turn < turns[child]) {
      break;
    }
    turns[hole] = turns[child];
    hole = child;
  }
  turns[hole] = turn;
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
