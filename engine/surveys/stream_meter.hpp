#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <utility>
#include <vector>

#include <tapeline/engine/stream_timing.hpp>

#include "engine/surveys/signed_histogram.hpp"
#include "engine/surveys/timeline.hpp"
#include "feeds/wire/lines/stream_watcher.hpp"
#include "feeds/wire/streams/capture_feed.hpp"

namespace tapeline::engine {

/// Measures one stream's traffic, and the delay and lead of its lines, in bounded memory.
///
/// Lines may pack their messages differently, so it pairs the copies of each message, by number and
/// content. A false number or a new session therefore pairs with nothing.
class alignas(64) StreamMeter final : public feeds::StreamWatcher {
 public:
  /// A copy that is further behind the first than this many messages is not paired with it.
  static constexpr std::size_t longest_lag = 65'536;

  void on_line(const feeds::Address& address) override;
  void on_packet(const feeds::Address& address, const Frame& frame,
                 const feeds::Arrival& arrival) override;
  void on_messages(const feeds::Delivery& delivery,
                   std::span<const std::int64_t> event_times) override;
  void on_gap(const feeds::Gap& gap, const feeds::Arrival& revealed_by) override;

 private:
  friend class StreamMeters;

  static constexpr std::int64_t no_time = feeds::OutletBase::no_progress;

  struct Line {
    feeds::Address address;
    std::uint64_t next = 0;  // The number after its last packet.
    std::uint64_t paired = 0;
    SignedHistogram delay{};
    SignedHistogram lead{};
    Timeline<DelayInterval> delays{};
  };

  /// A recent message, and its first two copies.
  struct Message {
    std::uint64_t sequence = 0;
    std::uint64_t fingerprint = 0;
    std::int64_t event_time = no_time;  // It is known once the message has been decoded.
    std::array<std::int64_t, 2> received{};
    std::array<std::uint16_t, 2> line{};
    std::uint32_t copies = 0;
  };

  /// Counts messages in each `Length` nanoseconds. It keeps several, since messages that waited
  /// behind a gap are counted after the later one that filled it.
  template <std::int64_t Length>
  struct PeakCounter {
    /// Returns the count so far at that time.
    std::uint64_t add(std::int64_t time, std::uint64_t messages) noexcept {
      const auto period = static_cast<std::uint64_t>(time) / Length;
      auto& [its_period, count] = recent[period % recent.size()];
      count = (std::exchange(its_period, period) == period ? count : 0) + messages;
      peak = std::max(peak, count);
      return count;
    }

    std::array<std::pair<std::uint64_t, std::uint64_t>, 64> recent{};
    std::uint64_t peak = 0;
  };

  [[nodiscard]] Message& place_of(std::uint64_t sequence) noexcept {
    return recent_[sequence & mask_];
  }
  /// Its place, after the ring has grown if a line or the decoder has yet to reach what is there.
  [[nodiscard]] Message& make_room_for(std::uint64_t sequence);
  [[gnu::cold, gnu::noinline]] void grow();
  /// Returns false if that line has had the message before.
  bool add_copy(Message& message, std::uint16_t line, std::int64_t received);
  static void add_delay(Line& line, std::int64_t from, std::int64_t received);
  [[nodiscard]] StreamTiming timing() const;

  std::vector<Line> lines_;
  // A ring by sequence number. It grows only while a line or the decoder lags.
  std::vector<Message> recent_ = std::vector<Message>(256);
  std::size_t mask_ = recent_.size() - 1;
  std::uint64_t next_decoded_ = 0;
  bool has_send_times_ = false;
  Timeline<TrafficInterval> traffic_;
  PeakCounter<1'000'000> milliseconds_;
  PeakCounter<1'000'000'000> seconds_;
};

/// A meter for each stream of some captures.
class StreamMeters {
 public:
  /// Before the feed's first step, and after the end of any earlier feed. This must outlive it.
  void watch(feeds::CaptureFeed& feed);
  /// After the last feed's end. They are in the order of the feeds and their streams.
  [[nodiscard]] std::vector<StreamTiming> finish();

 private:
  std::deque<StreamMeter> meters_;
};

}  // namespace tapeline::engine
