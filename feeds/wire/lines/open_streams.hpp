#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <vector>

#include "feeds/wire/lines/stream.hpp"
#include "feeds/wire/lines/stream_batches.hpp"

namespace tapeline::feeds {

/// The streams whose lines are known, on one clock.
class OpenStreams {
 public:
  static constexpr std::size_t most_streams = 2048;  // Each sets about 350 KiB aside.

  OpenStreams(const LineArbiter::Options& options, StreamListener& listener,
              Workers* workers) noexcept
      : options_(options), listener_(&listener), batches_(streams_, listener, workers) {}

  /// Throws FeedError past `most_streams`.
  void open(std::vector<Line*> lines);
  /// For a datagram of a joined line, or a retransmission. `frame` is unused if it has a fault.
  void receive(const LineDatagram& datagram, const Frame& frame);
  /// Gives up the gaps that were due before `now`, the oldest first.
  void expire(std::int64_t now) {
    if (!batches_.empty()) {
      batches_.pass_time(now);
    } else if (due_ < now) [[unlikely]] {
      expire_in_order(now);
    }
  }
  /// Whether this packet of a joined line may be for another stream.
  [[nodiscard]] static bool may_be_reply(const Line& line, const Frame& frame);

  [[nodiscard]] StreamBatches& batches() noexcept { return batches_; }
  /// The streams take what is in their batches. It must come before anything else is done to them.
  void catch_up() {
    if (!batches_.empty()) {
      due_ = std::numeric_limits<std::int64_t>::min();
      batches_.finish();
    }
  }
  void finish();

  [[nodiscard]] std::deque<Stream>& all() noexcept { return streams_; }
  [[nodiscard]] const std::deque<Stream>& all() const noexcept { return streams_; }

 private:
  void expire_in_order(std::int64_t now);
  [[nodiscard]] Stream* claimant_of(const Line& line, const Frame& frame);
  void retire_streams_before(const Line& line);
  void report_twins();

  LineArbiter::Options options_;
  StreamListener* listener_;
  std::deque<Stream> streams_;
  std::int64_t due_ = never;  // No gap is due before it.
  StreamBatches batches_;
};

}  // namespace tapeline::feeds
