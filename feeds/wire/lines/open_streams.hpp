#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <vector>

#include "feeds/wire/lines/stream.hpp"

namespace tapeline::feeds {

/// The streams whose lines are known, on one clock.
class OpenStreams {
 public:
  static constexpr std::size_t most_streams = 2048;  // Each sets about 350 KiB aside.

  OpenStreams(const LineArbiter::Options& options, StreamListener& listener) noexcept
      : options_(options), listener_(&listener) {}

  /// Throws FeedError past `most_streams`.
  void open(std::vector<Line*> lines);
  /// For a datagram of a joined line, or a retransmission. `frame` is unused if it has a fault.
  void receive(const LineDatagram& datagram, const Frame& frame);
  /// Gives up the gaps that were due before `now`, the oldest first.
  void expire(std::int64_t now) {
    if (due_ < now) [[unlikely]] {
      expire_in_order(now);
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
  std::int64_t latest_ = std::numeric_limits<std::int64_t>::min();
};

}  // namespace tapeline::feeds
