#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include <tapeline/feeds/workers.hpp>

#include "feeds/wire/lines/stream.hpp"

namespace tapeline::feeds {

struct BatchedPacket {
  Line* line;
  const char* data;
  std::int64_t now;
  std::int64_t time;
  std::uint64_t offset;
  std::uint32_t size;
  std::uint16_t place;  ///< Among those of all streams.
  bool timed;
};

/// Packets that each concern one stream alone, set aside so that every stream can take its own in a
/// run, beside the others. The outcome is that of taking them all one by one.
///
/// Threads: one calls it, and its workers call the streams between start() and wait().
class StreamBatches {
 public:
  /// All must outlive it. `workers` may be null.
  StreamBatches(std::deque<Stream>& streams, StreamListener& listener, Workers* workers) noexcept
      : streams_(&streams), listener_(&listener), tasks_(workers) {}

  /// For each stream as it is opened.
  void add_stream() { batches_.emplace_back(); }
  [[nodiscard]] std::vector<BatchedPacket>& of(const Stream& stream) noexcept {
    return batches_[stream.number()].packets;
  }

  /// For a joined line, in its last input, and its stream's batch. The bytes must last until
  /// finish().
  void add(std::vector<BatchedPacket>& batch, Line& line, std::string_view bytes,
           const Arrival& arrival, std::int64_t now) {
    batch.emplace_back(&line, bytes.data(), now, arrival.time, arrival.offset,
                       static_cast<std::uint32_t>(bytes.size()), size_++, arrival.timed);
    now_ = now;
  }
  /// Time has gone on, with no packet for any stream.
  void pass_time(std::int64_t now) noexcept { now_ = now; }

  [[nodiscard]] std::int64_t now() const noexcept { return now_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] bool is_full() const noexcept {
    return size_ == std::numeric_limits<decltype(size_)>::max();
  }

  /// Sets the streams to work. Nothing may be added until finish().
  void start();
  void wait() noexcept { tasks_.wait(); }
  /// Has the work done, started or not, and tells what was postponed. Throws the first failure.
  void finish();

 private:
  struct Batch {
    std::vector<BatchedPacket> packets;
    std::exception_ptr failure;
  };
  class Lookahead;

  void run(std::span<Stream* const> streams) noexcept;
  template <bool IsWatched>
  [[gnu::noinline]] void run(Stream& stream, Lookahead& lookahead);

  std::deque<Stream>* streams_;
  StreamListener* listener_;
  std::deque<Batch> batches_;  // By stream.
  std::vector<Stream*> busy_;  // Those that have been started.
  std::uint16_t size_ = 0;
  std::int64_t now_ = std::numeric_limits<std::int64_t>::min();
  Tasks tasks_;  // Last, so that it ends first.
};

}  // namespace tapeline::feeds
