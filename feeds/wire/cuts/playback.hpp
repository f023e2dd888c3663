#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "feeds/wire/lines/stream_set.hpp"
#include "feeds/wire/streams/packet_interleaver.hpp"

namespace tapeline::feeds {

/// One reading of some capture files, which gives each stream's events to a Reader of its own. Two
/// readings of the same files give the same events, and number the streams alike.
///
/// Threads: during step(), the readers of different streams may be called side by side.
template <class Reader>
class Playback final : private StreamListener {
 public:
  struct Opened {
    std::size_t stream;
    const Transport* transport;
    FeedInput* input;
    Address address;
    Postponed* postponed;
  };
  using Open = std::function<std::unique_ptr<Reader>(const Opened&)>;

  /// The captures must outlive it, and so must the workers, if there are any.
  Playback(std::span<const Capture> captures, std::chrono::nanoseconds gap_wait, Workers* workers,
           Open open)
      : open_(std::move(open)),
        packets_(captures, workers),
        lines_({.gap_wait = gap_wait, .captures = captures.size(), .workers = workers}, *this) {}

  /// Takes some packets, and returns false once there are no more.
  bool step() {
    constexpr std::size_t packets_in_a_step = 16384;
    lines_.use_batches();
    const bool has_ended = packets_.deal(lines_, packets_in_a_step).flow == Flow::end;
    has_ended ? lines_.finish() : lines_.catch_up();
    packets_.recycle();
    return !has_ended;
  }

  /// By stream.
  [[nodiscard]] std::span<const std::unique_ptr<Reader>> readers() const noexcept {
    return readers_;
  }
  [[nodiscard]] const StreamSet& lines() const noexcept { return lines_; }

 private:
  void on_open(std::size_t stream, const Transport& transport, FeedInput& input,
               const Address& address, Postponed& postponed) override {
    readers_.push_back(open_({stream, &transport, &input, address, &postponed}));
  }
  void on_session_start(std::size_t stream, const Frame::Session& name) override {
    readers_[stream]->on_session_start(name);
  }
  void on_session_end(std::size_t stream) override { readers_[stream]->on_session_end(); }
  void on_messages(std::size_t stream, const Delivery& delivery, std::int64_t now) override {
    readers_[stream]->on_messages(delivery, now);
  }
  void on_gap(std::size_t stream) override { readers_[stream]->on_gap(); }
  void on_loss(std::size_t stream, const Status& loss) override { readers_[stream]->on_loss(loss); }
  void on_upcoming(std::size_t stream,
                   std::span<const std::string_view> messages) noexcept override {
    readers_[stream]->prefetch(messages);
  }

  Open open_;
  std::vector<std::unique_ptr<Reader>> readers_;
  PacketInterleaver packets_;
  StreamSet lines_;  // Last, so that its tasks end first.
};

}  // namespace tapeline::feeds
