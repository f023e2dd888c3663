#include "feeds/wire/lines/stream_batches.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include <tapeline/core/detail/prefetch.hpp>

namespace tapeline::feeds {
namespace {

// Fewer packets take less time than waking another CPU does.
constexpr std::size_t least_task = 1024;

[[gnu::noinline]] void expire(Stream& stream, std::int64_t now) {
  for (std::int64_t due = 0; (due = stream.arbiter().due()) < now;) {
    Turn& turn = stream.postponed().turn;
    turn = std::max(turn, Turn{due, Turn::after_all_packets});
    stream.arbiter().expire(due + 1);
  }
}

template <bool IsWatched>
[[gnu::always_inline]] inline void take(Stream& stream, const BatchedPacket& packet,
                                        const Frame& frame, std::string_view fault) {
  Line& line = *packet.line;
  const LineDatagram datagram{&line,
                              {packet.data, packet.size},
                              fault,
                              {packet.time, packet.timed, line.last_input(), packet.offset},
                              packet.now};
  if (stream.arbiter().due() < packet.now) [[unlikely]] {
    expire(stream, packet.now);
  }
  stream.postponed().turn = {packet.now, packet.place};
  count_on_line(datagram);
  if (!fault.empty()) [[unlikely]] {
    stream.receive_malformed(datagram);
    return;
  }
  if (is_own(frame)) [[likely]] {
    line.hear(frame, packet.now);
  }
  if constexpr (IsWatched) {
    stream.show_watcher(datagram, frame);
  }
  stream.receive(datagram, frame);
}

}  // namespace

/// A stream's next packets, split early, so that what they will need is in the cache by their turn.
class StreamBatches::Lookahead {
 public:
  static constexpr std::size_t depth = 16;

  struct Split {
    Frame frame;
    std::string_view fault;
  };

  [[nodiscard]] Split& at(std::size_t index) noexcept { return splits_[index % depth]; }

  /// Returns its messages, unless another line has had them.
  [[gnu::always_inline]] std::span<const std::string_view> split(
      std::span<const BatchedPacket> packets, std::size_t index) {
    if (index + depth < packets.size()) {
      const BatchedPacket& later = packets[index + depth];
      // Most packets are short, and the processor fetches the rest of a long one by itself.
      for (const std::size_t offset : {0U, 64U, 128U}) {
        tapeline::detail::prefetch_ahead(later.data, offset);
      }
    }
    const BatchedPacket& packet = packets[index];
    tapeline::detail::prefetch_ahead(&packet, 3 * depth);
    Split& split = at(index);
    split.fault = packet.line->split({packet.data, packet.size}, split.frame);
    furthest_ = index == 0 ? 0 : furthest_;
    if (!split.fault.empty() || end_of(split.frame) <= furthest_) {
      return {};
    }
    furthest_ = end_of(split.frame);
    return split.frame.messages;
  }

 private:
  std::array<Split, depth> splits_;
  std::uint64_t furthest_ = 0;
};

void StreamBatches::start() {
  if (empty() || !busy_.empty()) {
    return;
  }
  for (Stream& stream : *streams_) {
    std::vector<BatchedPacket>& packets = batches_[stream.number()].packets;
    if (!packets.empty() || stream.arbiter().due() < now_) {
      busy_.push_back(&stream);
    } else if (packets.capacity() > least_task) {
      packets.shrink_to_fit();
    }
  }
  if (size_ < least_task) {
    run(busy_);
    return;
  }
  std::size_t packets = 0;
  for (std::size_t first = 0, next = 0; next < busy_.size();) {
    packets += batches_[busy_[next++]->number()].packets.size();
    if (packets >= least_task || next == busy_.size()) {
      tasks_.run([this, some = std::span(busy_).subspan(first, next - first)] { run(some); });
      first = next;
      packets = 0;
    }
  }
}

void StreamBatches::run(std::span<Stream* const> streams) noexcept {
  static thread_local Lookahead lookahead;
  for (Stream* const stream : streams) {
    Postponed& postponed = stream->postponed();
    postponed.is_on = true;
    postponed.turn = {};
    try {
      stream->is_watched() ? run<true>(*stream, lookahead) : run<false>(*stream, lookahead);
    } catch (...) {
      batches_[stream->number()].failure = std::current_exception();
    }
    postponed.is_on = false;
  }
}

template <bool IsWatched>
[[gnu::noinline]] void StreamBatches::run(Stream& stream, Lookahead& lookahead) {
  const std::span<const BatchedPacket> packets = batches_[stream.number()].packets;
  const auto look_at = [&](std::size_t index) {
    if (const auto messages = lookahead.split(packets, index); !messages.empty()) {
      listener_->on_upcoming(stream.number(), messages);
    }
  };
  for (std::size_t index = 0; index < std::min(Lookahead::depth, packets.size()); ++index) {
    look_at(index);
  }
  for (std::size_t index = 0; index < packets.size(); ++index) {
    const auto& [frame, fault] = lookahead.at(index);
    take<IsWatched>(stream, packets[index], frame, fault);
    if (index + Lookahead::depth < packets.size()) [[likely]] {
      look_at(index + Lookahead::depth);
    }
  }
  expire(stream, now_);
}

void StreamBatches::finish() {
  start();
  wait();
  std::vector<Postponed::Remark> remarks;
  std::exception_ptr failure;
  Turn failed_at = Turn::last();
  for (Stream* const stream : busy_) {
    Batch& batch = batches_[stream->number()];
    Postponed& postponed = stream->postponed();
    if (batch.failure && postponed.turn < failed_at) {
      failure = batch.failure;
      failed_at = postponed.turn;
    }
    std::ranges::move(postponed.remarks, std::back_inserter(remarks));
    postponed.remarks.clear();
    batch.packets.clear();
  }
  busy_.clear();
  size_ = 0;
  std::ranges::stable_sort(remarks, {}, &Postponed::Remark::turn);
  for (const Postponed::Remark& remark : remarks) {
    if (remark.turn <= failed_at) {
      remark.tell();
    }
  }
  listener_->on_caught_up(failed_at);
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace tapeline::feeds
